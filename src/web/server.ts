import { once } from 'node:events';
import { createServer, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Home } from '../config/home.js';
import { stateDir } from '../config/registry.js';
import { EnvironmentError, messageOf } from '../model/errors.js';
import { isOwnHost, Token } from './access.js';
import { routerOfAll } from './all-routes.js';
import { Html, linkedBelow } from './html.js';
import { LIVE_POLICY } from './pages/frame.js';
import { HTML, type Refresh, type Reply, type Router, routerOf, textReply } from './routes.js';
import { openSite } from './site.js';

export interface Dashboard {
  /** With the token. */
  url: string;
  tokenFile: string;
  close(): void;
}

const HEADERS: OutgoingHttpHeaders = {
  'content-security-policy': LIVE_POLICY,
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
};

export async function serveDashboard(home: Home, port: number, refresh?: Refresh): Promise<Dashboard> {
  return serve(routerOf(await openSite(home), refresh), new Token(home), port);
}

/** It has a token of its own, so that one home's opens no other. `flag` is what `--home` names. */
export function serveAll(flag: string | undefined, port: number, refresh: Refresh): Promise<Dashboard> {
  return serve(routerOfAll(flag, refresh), new Token({ run: `${stateDir()}/run` }), port);
}

/** Serves on loopback. */
async function serve(router: Router, token: Token, port: number): Promise<Dashboard> {
  const answer = async (request: IncomingMessage): Promise<Reply> => {
    if (!isOwnHost(request)) return textReply(403, 'The dashboard answers only to 127.0.0.1 and localhost.');
    if (request.method !== 'GET' && request.method !== 'HEAD') return textReply(405, 'The dashboard is read-only.');
    const url = new URL(`http://localhost${request.url}`);
    if (url.pathname === '/healthz') return router.health();
    if (url.pathname === '/challenge') return textReply(200, token.answerTo(url.search.slice(1)));
    const isBelowRoot = token.is(url.pathname.split('/')[1]);
    if (!isBelowRoot && !token.admits(request, url))
      return textReply(401, 'Open the address that `relay ui` prints: it holds the token.');
    if (isBelowRoot) url.pathname = url.pathname.slice(token.root.length);
    const reply = await router.route(url);
    return reply.type === HTML ? { ...reply, body: linkedBelow(token.root, new Html(reply.body), true).source } : reply;
  };
  const server = createServer(async (request, response) => {
    const { status, type, body } = await answer(request).catch(() => textReply(500, 'Run `relay doctor`.'));
    response.writeHead(status, { ...HEADERS, 'content-type': type, allow: 'GET, HEAD' }).end(body);
  });

  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: unknown) => {
    throw new EnvironmentError(`The dashboard cannot listen on port ${port}: ${messageOf(error)}`, {
      fix: 'Name another port, or 0 for any that is free.',
    });
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token.value}`,
    tokenFile: token.file,
    close: () => server.close().closeAllConnections(),
  };
}
