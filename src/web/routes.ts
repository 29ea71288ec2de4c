import { readFileSync } from 'node:fs';
import { verifyHome } from '../audit/verify-home.js';
import type { Home } from '../config/home.js';
import { daemonStatus } from '../daemon/heartbeat.js';
import { packagePath } from '../host/package.js';
import { explain, InputError } from '../model/errors.js';
import type { Store } from '../store/store.js';
import { html } from './html.js';
import { METRICS_TYPE, metricsText } from './metrics.js';
import { comparePage } from './pages/compare.js';
import { evidenceStamp, verificationNote } from './pages/evidence.js';
import { livePage, type Page } from './pages/frame.js';
import { fileExcerptPage } from './pages/logs.js';
import { overviewPage } from './pages/overview.js';
import { planListPage, planPage } from './pages/plans.js';
import { specPage } from './pages/spec.js';
import { specListPage } from './pages/spec-list.js';
import { threadListPage, threadPage } from './pages/threads.js';
import { trainsPage } from './pages/trains.js';
import { attemptAt, type Site, storyAt } from './site.js';

export interface Reply {
  status: number;
  type: string;
  body: string;
}

export interface Router {
  health(): Promise<Reply>;
  route(url: URL): Promise<Reply>;
}

/** Brings a store up to date before an answer, where no daemon does. */
export type Refresh = (home: Home, store: Store) => Promise<void>;

export const HTML = 'text/html; charset=utf-8';

export function routerOf(site: Site, refresh?: Refresh): Router {
  return {
    async health(): Promise<Reply> {
      const { running, paused } = daemonStatus(site.home, site.store);
      return jsonReply({ ok: true, daemon: running, paused: paused !== null });
    },
    async route(url): Promise<Reply> {
      await refresh?.(site.home, site.store);
      return route(site, url).catch((error: unknown) => failure(site, error));
    },
  };
}

type Draw = (site: Site, query: URLSearchParams, ...parts: string[]) => Page | Promise<Page>;

const PAGES: [path: RegExp, draw: Draw][] = [
  [/^\/$/, overviewPage],
  [/^\/specs$/, specListPage],
  [/^\/specs\/([^/]+)(?:\/([1-9]\d*))?$/, (site, _, id, number) => specPage(site, id, number)],
  [/^\/specs\/([^/]+)\/compare$/, comparePage],
  [
    /^\/specs\/([^/]+)\/([1-9]\d*)\/file$/,
    async (site, query, id, number) => fileExcerptPage(await storyAt(site, id, number), query),
  ],
  [/^\/plans$/, planListPage],
  [/^\/plans\/([^/]+)$/, (site, _, id) => planPage(site, id)],
  [/^\/threads$/, threadListPage],
  [/^\/threads\/([^/]+)$/, (site, _, name) => threadPage(site, name)],
  [/^\/trains$/, trainsPage],
];

/** An InputError means that there is no such page. */
async function route(site: Site, { pathname, searchParams }: URL): Promise<Reply> {
  if (pathname === '/metrics') return { status: 200, type: METRICS_TYPE, body: metricsText(site) };
  if (pathname === '/live.js') return liveScript();
  if (pathname === '/version') return textReply(200, JSON.stringify(versionOf(site)));
  const [, id = '', number = '', part] = /^\/specs\/([^/]+)\/([1-9]\d*)\/(verification|version)$/.exec(pathname) ?? [];
  if (part) {
    const { record, attempt } = attemptAt(site, decodeURIComponent(id), number);
    const only = { spec: record.id, attempt };
    if (part === 'version') return textReply(200, JSON.stringify([versionOf(site), evidenceStamp(site.home, only)]));
    const checked = { verification: await verifyHome(site.home, { only }), source: 'home' } as const;
    return { status: 200, type: HTML, body: verificationNote(checked, record.open?.attempt === attempt).source };
  }
  for (const [path, draw] of PAGES) {
    const parts = path.exec(pathname)?.slice(1);
    if (parts)
      return pageReply(site, await draw(site, searchParams, ...parts.map((one) => decodeURIComponent(one ?? ''))));
  }
  throw new InputError('There is no such page.');
}

/** Changes with whatever a page shows. A process that dies journals nothing, so the leases count too. */
export function versionOf({ home, store }: Site): unknown {
  const minute = Math.floor(Date.now() / 60_000);
  return [store.head(), daemonStatus(home, store), store.foundNeeds(), store.unpromoted(), store.leases.held(), minute];
}

export function liveScript(): Reply {
  return { status: 200, type: 'text/javascript', body: readFileSync(packagePath('dist/web/browser/live.js'), 'utf8') };
}

function failure(site: Site, error: unknown): Reply {
  const missing = error instanceof InputError || error instanceof URIError;
  const title = missing ? 'Not found' : 'This cannot be shown';
  const body = html`<div id="failure" data-live><h1>${title}</h1><p>${explain(error)}</p><p><a href="/">Back to the overview</a></p></div>`;
  return pageReply(site, { title, body }, missing ? 404 : 500);
}

function pageReply({ home, store, name }: Site, page: Page, status = 200): Reply {
  return {
    status,
    type: HTML,
    body: livePage(page, daemonStatus(home, store), name === undefined ? undefined : { name }),
  };
}

export function jsonReply(value: unknown): Reply {
  return { status: 200, type: 'application/json', body: JSON.stringify(value) };
}

export function textReply(status: number, body: string): Reply {
  return { status, type: 'text/plain; charset=utf-8', body };
}
