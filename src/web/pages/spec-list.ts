import { SPEC_STATES, type SpecStatus } from '../../model/spec-record.js';
import { counted, oneLine } from '../../model/text.js';
import { totalUsage } from '../../model/usage.js';
import { type Html, html } from '../html.js';
import { type Site, specUrl } from '../site.js';
import type { Page } from './frame.js';
import { moment, pageNumber, price, prose, quiet, row, section } from './parts.js';

const PAGE_SIZE = 100;

export function specRows(specs: SpecStatus[]): Html {
  return html`<ul class="rows">${specs.map(specRow)}</ul>`;
}

function specRow({
  id,
  state,
  goal,
  file,
  step,
  reason,
  attempts,
  depends_on,
  cost,
  updated_at,
  on_main,
}: SpecStatus): Html {
  const after = depends_on.map((other) => html` <a href="${specUrl(other)}">${other}</a>`);
  const notes = [
    state === 'running' && step,
    state === 'merged' && (on_main ? 'on main' : 'not on main yet'),
    attempts > 1 && counted(attempts, 'attempt'),
    price(totalUsage(Object.values(cost))),
  ];
  const main = html`<a href="${specUrl(id)}">${id}</a> <span class="quiet">${oneLine(goal ?? file)}</span>
${reason && state !== 'merged' && html`<small>${prose(oneLine(reason))}</small>`}${after.length > 0 && html`<small>After${after}</small>`}`;
  return row(state, main, [notes.map((note) => note && `${note} · `), moment(updated_at)]);
}

export function specListPage({ store }: Site, query: URLSearchParams): Page {
  const text = query.get('q')?.trim() ?? '';
  const chosen = SPEC_STATES.filter((state) => query.getAll('state').includes(state));
  const page = pageNumber(query);
  const found = store.find(chosen.length > 0 ? chosen : SPEC_STATES, text, PAGE_SIZE + 1, (page - 1) * PAGE_SIZE);
  const turn = (to: number, label: string): Html => {
    const turned = new URLSearchParams([['q', text], ...chosen.map((state): [string, string] => ['state', state])]);
    return html`<a href="/specs?${String(turned)}&page=${to}">${label}</a>`;
  };
  const counts = store.counts();
  const options = SPEC_STATES.map(
    (state) =>
      html`<option value="${state}" ${chosen.join() === state && 'selected'}>${state} (${counts[state] ?? 0})</option>`,
  );
  const body = html`<h1>All specs</h1>
<form action="/specs" role="search"><input type="search" name="q" value="${text}" placeholder="Id or goal" aria-label="Id or goal">
<select name="state" aria-label="State"><option value="">Any state</option>${options}</select><button>Find</button></form>
${section('found', `Latest first${page > 1 ? `, page ${page}` : ''}`, [
  found.length > 0 ? specRows(found.slice(0, PAGE_SIZE)) : quiet('No spec matches.'),
  html`<p class="pager">${page > 1 && turn(page - 1, '← Newer')}${found.length > PAGE_SIZE && turn(page + 1, 'Older →')}</p>`,
])}`;
  return { title: 'All specs', body };
}
