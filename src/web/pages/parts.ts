import type { Usage } from '../../model/formats.js';
import { type Html, html, type Part } from '../html.js';

const TONES: Record<string, string> = {
  good: 'passed merged accepted pass approved verified met resolved allowed thread_passed fast_forward',
  busy: 'running open planning',
  wait: [
    'blocked unapproved checkpoint drafted paused escalated revise should question awaits_merge dependency no_daemon',
    'plan_drafted plan_checkpoint plan_blocked thread_question thread_escalated approval_expired grant_expired',
  ].join(' '),
  idle: 'queued waiting cancelled draft nit',
};

/** Whatever is not known to be well is shown as bad. */
export function toneOf(word: string): string {
  return Object.keys(TONES).find((tone) => TONES[tone]?.split(' ').includes(word)) ?? 'bad';
}

export function badge(word: string): Html {
  return html`<span class="badge ${toneOf(word)}">${word.replaceAll('_', ' ')}</span>`;
}

/** A live page swaps each section that has changed, by its id. */
export function section(id: string, title: Part, body: Part): Html {
  return html`<section id="${id}" data-live aria-labelledby="${id}-title"><h2 id="${id}-title">${title}</h2>${body}</section>`;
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
