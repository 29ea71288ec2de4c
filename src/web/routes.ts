import { readFileSync } from 'node:fs';
import { attemptStory } from '../audit/story.js';
import { verifyHome } from '../audit/verify-home.js';
import type { Home } from '../config/home.js';
import { daemonStatus } from '../daemon/heartbeat.js';
import { packagePath } from '../host/package.js';
import { explain, InputError } from '../model/errors.js';
import type { Store } from '../store/store.js';
import { html } from './html.js';
import { METRICS_TYPE, metricsText } from './metrics.js';
import { verificationNote } from './pages/attempt.js';
import { livePage, type Page } from './pages/frame.js';
import { fileExcerptPage } from './pages/logs.js';
import { overviewPage } from './pages/overview.js';
import { specPage } from './pages/spec.js';
import { specListPage } from './pages/spec-list.js';
import type { Site } from './site.js';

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

/** An InputError means that there is no such page. */
async function route(site: Site, { pathname, searchParams }: URL): Promise<Reply> {
  if (pathname === '/') return pageReply(site, overviewPage(site));
  if (pathname === '/specs') return pageReply(site, specListPage(site, searchParams));
  if (pathname === '/metrics') return { status: 200, type: METRICS_TYPE, body: metricsText(site) };
  if (pathname === '/version') return textReply(200, JSON.stringify(versionOf(site)));
  if (pathname === '/live.js') return liveScript();

  const [, name = '', number, part] =
    /^\/specs\/([^/]+)(?:\/([1-9]\d*)(?:\/(file|verification))?)?$/.exec(pathname) ?? [];
  const record = site.store.spec(decodeURIComponent(name));
  if (!record || Number(number) > record.attempts) throw new InputError('There is no such page.');
  const { id, attempts, open } = record;
  const attempt = Number(number ?? attempts);
  if (part === 'verification') {
    const verification = await verifyHome(site.home, { only: { spec: id, attempt } });
    return { status: 200, type: HTML, body: verificationNote(verification, open?.attempt === attempt).source };
  }
  const story = attempt > 0 ? await attemptStory(site, id, attempt) : undefined;
  return pageReply(site, await (story && part ? fileExcerptPage(story, searchParams) : specPage(site, record, story)));
}

export function versionOf({ home, store }: Site): unknown {
  return [store.head(), daemonStatus(home, store), store.foundNeeds()];
}

export function liveScript(): Reply {
  return { status: 200, type: 'text/javascript', body: readFileSync(packagePath('dist/web/browser/live.js'), 'utf8') };
}

function failure(site: Site, error: unknown): Reply {
  const missing = error instanceof InputError || error instanceof URIError;
  const title = missing ? 'Not found' : 'This cannot be shown';
  const body = html`<h1>${title}</h1><p>${explain(error)}</p><p><a href="/">Back to the overview</a></p>`;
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
