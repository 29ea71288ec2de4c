import { specIdOf } from '../../model/journal.js';
import { headingOf, type Need } from '../../model/need.js';
import type { SpecState } from '../../model/spec-record.js';
import { oneLine } from '../../model/text.js';
import { knownPlan, planIds } from '../../planning/journal.js';
import { type ProgramSummary, summaryOf } from '../../planning/summary.js';
import { type Html, html, type Part } from '../html.js';
import { needsAt, type Site, specUrl } from '../site.js';
import { CHART_DAYS, charts } from './charts.js';
import type { Page } from './frame.js';
import { badge, command, prose, quiet, section, toneOf } from './parts.js';
import { specRows } from './spec-list.js';

const QUEUE: SpecState[] = ['running', 'queued', 'waiting'];
const FINISHED: SpecState[] = ['merged', 'cancelled'];
const NEEDY_STATES: SpecState[] = ['blocked', 'unapproved', 'invalid', 'failed', 'waiting'];
const NEEDS = 30;
const ROWS = 10;
const PROGRAMS = 20;

export function overviewPage(site: Site): Page {
  const { store } = site;
  const counts = store.counts();
  const programs = planIds(store)
    .slice(-PROGRAMS)
    .reverse()
    .map((id) => summaryOf(store, knownPlan(store, id)))
    .filter(({ state }) => state !== 'cancelled');
  const all = needsAt(site);
  // However many specs wait, no other need is pushed off the page.
  const specNeeds = all.filter(({ subject }) => specIdOf(subject));
  const needs = [...all.filter(({ subject }) => !specIdOf(subject)), ...specNeeds.slice(0, NEEDS)];
  const more = all.length - needs.length;
  const listing = (states: SpecState[], none: Part): Part => {
    const specs = states.flatMap((state) => store.latest([state], ROWS));
    const total = states.reduce((sum, state) => sum + (counts[state] ?? 0), 0);
    return total === 0 ? quiet(none) : [specRows(specs), moreLink(total - specs.length, states)];
  };

  const waiting = needs.length + more;
  const body = [
    html`<h1 class="unseen">Overview</h1>`,
    section(
      'needs',
      ['Needs you', waiting > 0 && html` <span class="badge wait">${waiting}</span>`],
      [
        waiting === 0
          ? quiet('Nothing is waiting for you.')
          : html`<div class="needs">${needs.map((need) => needCard(need))}</div>`,
        moreLink(more, NEEDY_STATES),
      ],
    ),
    section('queue', 'Queue', [
      listing(QUEUE, html`Nothing is queued. <code>relay new ID</code> starts a spec.`),
      programs.filter(({ state, slices }) => state === 'planning' || slices.length > 1).map(programCard),
    ]),
    section('passed', 'Passed, and ready to merge', listing(['passed'], 'None.')),
    section('charts', `The last ${CHART_DAYS} days`, charts(site.figures)),
    section('finished', 'Finished', listing(FINISHED, 'None yet.')),
  ];
  return { title: waiting > 0 ? `(${waiting}) Overview` : 'Overview', body };
}

function moreLink(count: number, states: SpecState[]): Part {
  const query = states.map((state) => `state=${state}`).join('&');
  return count > 0 && html`<p><a href="/specs?${query}">${count} more →</a></p>`;
}

export function needCard(need: Need, home?: string): Html {
  const { subject, code, detail, commands } = need;
  const id = specIdOf(subject);
  const title = id ? html`<a href="${specUrl(id)}">${id}</a>` : headingOf(need);
  return html`<article class="card need ${toneOf(code)}"><h3>${home && `${home}: `}${title} ${badge(code)}</h3>
<p>${prose(oneLine(detail, 600))}</p>${commands.map(command)}</article>`;
}

function programCard({ id, state, goal, reason, command: ownersCommand, slices }: ProgramSummary): Html {
  const steps = slices.map(
    (
      slice,
    ) => html`<li>${slice.state === 'draft' ? slice.id : html`<a href="${specUrl(slice.id)}">${slice.id}</a>`} ${badge(slice.state)}
${slice.depends_on.length > 0 && html`<small>after ${slice.depends_on.join(', ')}</small>`}
${slice.checkpoint && html`<small>⚑ ${oneLine(slice.checkpoint)}</small>`}</li>`,
  );
  // A program that waits for the owner gives its reason under "Needs you".
  const delay = reason && !ownersCommand && html`<p>${oneLine(reason, 600)}</p>`;
  return html`<article class="card"><h3>Program ${id} ${badge(state)}</h3>${quiet(oneLine(goal))}${delay}<ol class="slices">${steps}</ol></article>`;
}
