import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import type { Link } from './link.js';

/** Further connections wait their turn. npm 9 opens one for every package, and hangs if refused. */
const MAX_CARRIED = 240;
const MAX_WAITING = 4096;

/** Carries each connection to the gateway port over the link. Gives the function that ends this. */
export async function forwardGateway(link: Link, port: number): Promise<() => void> {
  const [carried, waiting] = [new Set<Socket>(), new Set<Socket>()];
  const admit = (): void => {
    for (const socket of waiting) {
      if (carried.size >= MAX_CARRIED) return;
      waiting.delete(socket);
      carried.add(socket);
      carry(link, socket);
    }
  };
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    waiting.add(socket.on('error', () => socket.destroy()));
    socket.on('close', () => {
      waiting.delete(socket);
      carried.delete(socket);
      admit();
    });
    admit();
  });
  server.maxConnections = MAX_CARRIED + MAX_WAITING;
  await once(server.listen({ port, host: '127.0.0.1', backlog: MAX_WAITING }), 'listening');
  return () => {
    server.close();
    for (const socket of [...waiting, ...carried]) socket.destroy();
    waiting.clear();
  };
}

function carry(link: Link, socket: Socket): void {
  const channel = link.open({ kind: 'connection' });
  socket.pipe(channel).pipe(socket);
  socket.on('error', () => channel.destroy());
  socket.on('close', () => {
    if (!socket.readableEnded || !channel.readableEnded) channel.destroy();
  });
  channel.on('close', () => (channel.readableEnded ? socket.destroySoon() : socket.destroy()));
}
