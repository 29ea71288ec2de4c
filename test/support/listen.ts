import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { afterAll } from 'vitest';

const closers: (() => void)[] = [];

afterAll(() => {
  for (const close of closers.splice(0)) close();
});

/** Serves on a free loopback port until the test file ends. */
export async function listen(what: RequestListener | Server, address = '127.0.0.1') {
  const server = typeof what === 'function' ? createServer(what) : what;
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket));
  closers.push(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  await once(server.listen(0, address), 'listening');
  const { port } = server.address() as AddressInfo;
  return { server, port, url: `http://${address}:${port}` };
}
