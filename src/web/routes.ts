import { readFileSync } from 'node:fs';
import { attemptStory } from '../audit/story.js';
import { verifyHome } from '../audit/verify-home.js';
import { daemonStatus } from '../daemon/heartbeat.js';
import { packagePath } from '../host/package.js';
import { InputError } from '../model/errors.js';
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

const HTML = 'text/html; charset=utf-8';

/** An InputError means that there is no such page. */
export async function route(site: Site, { pathname, searchParams }: URL): Promise<Reply> {
  if (pathname === '/') return pageReply(site, overviewPage(site));
  if (pathname === '/specs') return pageReply(site, specListPage(site, searchParams));
  if (pathname === '/metrics') return { status: 200, type: METRICS_TYPE, body: metricsText(site) };
  if (pathname === '/version')
    return textReply(
      200,
      JSON.stringify([site.store.head(), daemonStatus(site.home, site.store), site.store.foundNeeds()]),
    );
  if (pathname === '/live.js') {
    return {
      status: 200,
      type: 'text/javascript',
      body: readFileSync(packagePath('dist/web/browser/live.js'), 'utf8'),
    };
  }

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

export function health({ home, store }: Site): Reply {
  const { running, paused } = daemonStatus(home, store);
  return {
    status: 200,
    type: 'application/json',
    body: JSON.stringify({ ok: true, daemon: running, paused: paused !== null }),
  };
}

export function pageReply({ home, store }: Site, page: Page, status = 200): Reply {
  return { status, type: HTML, body: livePage(page, daemonStatus(home, store)) };
}

export function textReply(status: number, body: string): Reply {
  return { status, type: 'text/plain; charset=utf-8', body };
}
