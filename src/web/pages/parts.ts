import type { Usage } from '../../model/formats.js';
import { type Html, html, type Part } from '../html.js';

const TONES: Record<string, string> = {
  good: 'passed merged accepted pass approved verified met resolved allowed thread_passed fast_forward proven held landed',
  busy: 'running open planning in_progress',
  wait: [
    'blocked unapproved checkpoint drafted paused escalated revise should question awaits_merge dependency no_daemon',
    'plan_drafted plan_checkpoint plan_blocked thread_question thread_escalated approval_expired grant_expired',
    'interrupted suspended self_signed untested worth_a_look unproven your_turn none',
  ].join(' '),
  idle: 'queued waiting cancelled draft nit exempt filed abandoned superseded',
};

/** Whatever is not known to be well is shown as bad. */
export function toneOf(word: string): string {
  return Object.keys(TONES).find((tone) => TONES[tone]?.split(' ').includes(word)) ?? 'bad';
}

export function badge(word: string): Html {
  return html`<span class="badge ${toneOf(word)}">${word.replaceAll('_', ' ')}</span>`;
}

/** A live page swaps each section that has changed, by its id. */
export function section(id: string, title: Part, body: Part, live: 'always' | '' = ''): Html {
  return html`<section id="${id}" data-live="${live}" aria-labelledby="${id}-title"><h2 id="${id}-title">${title}</h2>${body}</section>`;
}

export function command(text: string): Html {
  return html`<div class="command"><code>${text}</code><button type="button" data-copy aria-label="Copy ${text}">Copy</button></div>`;
}

/** A reason, in which backticks mark a command. */
export function prose(text: string | null): Part {
  return text?.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? html`<code>${part}</code>` : part));
}

export function quiet(text: Part): Html {
  return html`<p class="quiet">${text}</p>`;
}

export function card(title: Part, body: Part): Html {
  return html`<div class="card">${title && html`<h3>${title}</h3>`}${body}</div>`;
}

/** One line of a list: a state, a link with what there is to say, and an aside. */
export function row(state: string, main: Part, aside?: Part): Html {
  return html`<li>${badge(state)}<div>${main}</div><small class="aside">${aside}</small></li>`;
}

export function rows(items: Part[], none: Part): Html {
  return items.length > 0 ? html`<ul class="rows">${items}</ul>` : quiet(none);
}

/** The page that an address asks for, counted from 1. */
export function pageNumber(query: URLSearchParams): number {
  return Math.min(Math.max(Math.trunc(Number(query.get('page'))) || 1, 1), 1e9);
}

/** One page of a list that has the newest last, newest first, and the links to its neighbours. */
export function paged<T>(all: T[], path: string, query: URLSearchParams, size = 50): { items: T[]; pager: Html } {
  const page = pageNumber(query);
  const turn = (to: number, label: string): Html => html`<a href="${path}?page=${to}">${label}</a>`;
  return {
    items: all.toReversed().slice((page - 1) * size, page * size),
    pager: html`<p class="pager">${page > 1 && turn(page - 1, '← Newer')}${all.length > page * size && turn(page + 1, 'Older →')}</p>`,
  };
}

export function facts(...rows: [name: string, value: Part][]): Html {
  const known = rows.filter(([, value]) => value && !(Array.isArray(value) && value.length === 0));
  return html`<dl class="facts">${known.map(([name, value]) => html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>`;
}

export function lines(items: Part[]): Html[] {
  return items.map((item) => html`<div>${item}</div>`);
}

export function hash(id: string): Html {
  return html`<code title="${id}">${id.slice(0, 12)}</code>`;
}

export function moment(at: string): Html {
  return html`<time datetime="${at}">${at.slice(0, 16).replace('T', ' ')} UTC</time>`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 100_000) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 6_000_000 ? `${(ms / 60_000).toFixed(1)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}

export function dollars(usd: number): string {
  return `$${usd.toFixed(2)}`;
}

export function price({ calls, usd, estimated_usd, unpriced_tokens }: Usage): string {
  return calls === 0
    ? ''
    : `${dollars(usd)}${estimated_usd ? ' (estimated)' : ''}${unpriced_tokens > 0 ? ' + unpriced' : ''}`;
}

/** A stretch of a track, in fractions of it. It is SVG because the pages allow no inline style. */
export function bar(from: number, to: number, tone: string): Html {
  const width = Math.max((to - from) * 100, 0.6);
  const x = Math.min(from * 100, 100 - width);
  return html`<svg class="track" aria-hidden="true"><rect class="${tone}" x="${x.toFixed(2)}%" width="${width.toFixed(2)}%" height="100%" rx="3"/></svg>`;
}
