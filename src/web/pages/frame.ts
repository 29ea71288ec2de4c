import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { DaemonStatus } from '../../daemon/heartbeat.js';
import { packagePath } from '../../host/package.js';
import { Html, html, type Part } from '../html.js';

export interface Page {
  title: string;
  body: Part;
  /** It changes with no journal entry, as a transcript does. */
  streaming?: boolean;
  /** What it polls, if it shows more than the journal holds. */
  version?: string;
}

const STYLE = readFileSync(packagePath('assets/dashboard.css'), 'utf8');
const STYLE_HASH = createHash('sha256').update(STYLE).digest('base64');
const ICON = `data:image/svg+xml;base64,${readFileSync(packagePath('assets/icon.svg'), 'base64')}`;

const NAVIGATION = ['Specs', 'Plans', 'Threads', 'Trains'].map(
  (name) => html`<a href="/${name.toLowerCase()}">${name}</a>`,
);

const FILE_POLICY = `default-src 'none'; style-src 'sha256-${STYLE_HASH}'; img-src data:; base-uri 'none'`;
export const LIVE_POLICY = `${FILE_POLICY}; script-src 'self'; connect-src 'self'; form-action 'self'; frame-ancestors 'none'`;

/** `within` is the home's name where it is one of several, or `all` on the page that shows them together. */
export function livePage(
  page: Page,
  { running, paused }: Omit<DaemonStatus, 'pid'>,
  within?: { name: string } | 'all',
): string {
  // The link to all repositories has single quotes, which keeps `linkedBelow` from moving it.
  const links = within === 'all' ? '' : [within && html`<a href='/'>All repositories</a>`, NAVIGATION];
  const [tone, standing] = paused
    ? ['wait', 'Paused']
    : running
      ? ['good', 'Daemon running']
      : ['idle', within === 'all' ? 'Not all running' : 'No daemon'];
  const header = html`<a class="skip" href="#content">Skip to the content</a>
<header><nav aria-label="Dashboard"><a class="brand" href="/"><img src="${ICON}" alt="">${typeof within === 'object' ? within.name : 'Relay'}</a>${links}</nav>
<span id="offline" class="badge bad" role="status" hidden>Not live</span>
<span id="held" class="badge wait" role="status" hidden>Not updated under the selection</span>
<span id="daemon" data-live="always" data-version="${page.version ?? '/version'}" data-streaming="${String(page.streaming === true)}" class="badge ${tone}">${standing}</span></header>`;
  return framed(page, html`<script type="module" src="/live.js"></script>`, header);
}

/** One file, which loads and runs nothing. */
export function filePage(page: Page): string {
  const header = html`<header class="static"><span class="brand"><img src="${ICON}" alt="">Relay</span></header>`;
  return framed(page, html`<meta http-equiv="Content-Security-Policy" content="${FILE_POLICY}">`, header);
}

function framed({ title, body }: Page, head: Html, header: Html): string {
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
${head}<title>${title} · Relay</title><link rel="icon" href="${ICON}"><style>${new Html(STYLE)}</style></head>
<body>${header}<main id="content">${body}</main></body></html>
`.source;
}
