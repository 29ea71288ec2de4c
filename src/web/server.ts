import { once } from 'node:events';
import { createServer, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Home } from '../config/home.js';
import { openRepository } from '../git/repository.js';
import { EnvironmentError, explain, InputError, messageOf } from '../model/errors.js';
import { openStore, type Store } from '../store/store.js';
import { isOwnHost, Token } from './access.js';
import { Figures } from './figures.js';
import { html } from './html.js';
import { LIVE_POLICY } from './pages/frame.js';
import { health, pageReply, type Reply, route, textReply } from './routes.js';
import type { Site } from './site.js';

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

/** Serves on loopback. `refresh` brings the store up to date before an answer, where no daemon does. */
export async function serveDashboard(
  home: Home,
  port: number,
  refresh?: (store: Store) => Promise<void>,
): Promise<Dashboard> {
  const store = openStore(home.database);
  const site: Site = {
    home,
    store,
    repository: await openRepository({ mirror: home.mirror }),
    figures: new Figures(store),
  };
  const token = new Token(home);

  const answer = async (request: IncomingMessage, headers: OutgoingHttpHeaders): Promise<Reply> => {
    if (!isOwnHost(request)) return textReply(403, 'The dashboard answers only to 127.0.0.1 and localhost.');
    if (request.method !== 'GET' && request.method !== 'HEAD') return textReply(405, 'The dashboard is read-only.');
    const url = new URL(`http://localhost${request.url}`);
    if (url.pathname === '/healthz') return health(site);
    if (!token.admits(request, url))
      return textReply(401, 'Open the address that `relay ui` prints: it holds the token.');
    if (url.searchParams.has('token')) headers['set-cookie'] = token.cookie;
    await refresh?.(store);
    return route(site, url).catch((error: unknown) => failure(site, error));
  };
  const server = createServer(async (request, response) => {
    const headers = { ...HEADERS };
    const { status, type, body } = await answer(request, headers).catch(() => textReply(500, 'Run `relay doctor`.'));
    response.writeHead(status, { ...headers, 'content-type': type, allow: 'GET, HEAD' }).end(body);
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

function failure(site: Site, error: unknown): Reply {
  const missing = error instanceof InputError || error instanceof URIError;
  const title = missing ? 'Not found' : 'This cannot be shown';
  const body = html`<h1>${title}</h1><p>${explain(error)}</p><p><a href="/">Back to the overview</a></p>`;
  return pageReply(site, { title, body }, missing ? 404 : 500);
}
