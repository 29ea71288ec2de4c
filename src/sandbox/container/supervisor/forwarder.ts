import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import type { Link } from './link.js';
import { MAX_CONNECTIONS } from './protocol.js';

/** Carries each connection to the gateway port over the link. Gives the function that ends this. */
export async function forwardGateway(link: Link, port: number): Promise<() => void> {
  const sockets = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    const channel = link.open({ kind: 'connection' });
    sockets.add(socket);
    socket.pipe(channel).pipe(socket);
    socket.on('error', () => channel.destroy());
    socket.on('close', () => {
      sockets.delete(socket);
      if (!socket.readableEnded || !channel.readableEnded) channel.destroy();
    });
    channel.on('close', () => (channel.readableEnded ? socket.destroySoon() : socket.destroy()));
  });
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
}
