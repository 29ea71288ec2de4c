import { specIdOf } from '../../model/journal.js';
import { headingOf, type Need } from '../../model/need.js';
import type { SpecState } from '../../model/spec-record.js';
import { oneLine } from '../../model/text.js';
import { livePlans } from '../../planning/journal.js';
import { openThreads } from '../../threads/journal.js';
import { type Html, html, type Part } from '../html.js';
import { needsAt, type Site, subjectUrl } from '../site.js';
import { CHART_DAYS, charts } from './charts.js';
import type { Page } from './frame.js';
import { badge, command, prose, quiet, rows, section, toneOf } from './parts.js';
import { planRows } from './plans.js';
import { specRows } from './spec-list.js';
import { hoursIn, periodTitle, summaryView } from './summary.js';
import { threadRows } from './threads.js';
import { openTrainRows } from './trains.js';

const QUEUE: SpecState[] = ['running', 'queued', 'waiting'];
const FINISHED: SpecState[] = ['merged', 'cancelled'];
const NEEDY_STATES: SpecState[] = ['blocked', 'unapproved', 'invalid', 'failed', 'waiting'];
const NEEDS = 30;
const ROWS = 10;

export async function overviewPage(site: Site, query: URLSearchParams): Promise<Page> {
  const { store } = site;
  const counts = store.counts();
  const all = needsAt(site);
  const others = await otherWork(site, all);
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
    section('summary', periodTitle(hoursIn(query)), summaryView(site, hoursIn(query))),
    section('queue', 'Queue', listing(QUEUE, html`Nothing is queued. <code>relay new ID</code> starts a spec.`)),
    others.length > 0 && section('others', 'Plans, threads and trains', rows(others, '')),
    section('passed', 'Passed, and ready to merge', listing(['passed'], 'None.')),
    section('charts', `The last ${CHART_DAYS} days`, charts(site.figures)),
    section('finished', 'Finished', listing(FINISHED, 'None yet.')),
  ];
  return { title: waiting > 0 ? `(${waiting}) Overview` : 'Overview', body };
}

/** Every plan, thread and train that is not over, however old. */
export async function otherWork(site: Site, needs: Need[]): Promise<Html[]> {
  const { store } = site;
  return [
    ...(await openTrainRows(site)),
    ...planRows(site, livePlans(store).reverse(), needs),
    ...threadRows(site, openThreads(store).reverse(), needs),
  ];
}

function moreLink(count: number, states: SpecState[]): Part {
  const query = states.map((state) => `state=${state}`).join('&');
  return count > 0 && html`<p><a href="/specs?${query}">${count} more →</a></p>`;
}

export function needCard(need: Need, home?: string): Html {
  const { subject, code, detail, commands } = need;
  const url = subjectUrl(subject);
  const title = url ? html`<a href="${url}">${headingOf(need)}</a>` : headingOf(need);
  return html`<article class="card need ${toneOf(code)}"><h3>${home && `${home}: `}${title} ${badge(code)}</h3>
<p>${prose(oneLine(detail, 600))}</p>${commands.map(command)}</article>`;
}
