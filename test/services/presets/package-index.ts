import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll } from 'vitest';

const servers = [];

afterAll(() => {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
});

/** Serves a folder on loopback. A subfolder is a page of links, which is all that a Python index is. */
export async function serveFolder(dir: string): Promise<string> {
  const server = createServer((request, response) => {
    const path = join(dir, new URL(request.url, 'http://index').pathname);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return response.writeHead(404).end();
    if (stats.isFile()) return response.writeHead(200, { 'content-length': stats.size }).end(readFileSync(path));
    const links = readdirSync(path).map((name) => `<a href="${name}">${name}</a>`);
    response.writeHead(200, { 'content-type': 'text/html' }).end(`<!DOCTYPE html>\n${links.join('\n')}`);
  });
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}
