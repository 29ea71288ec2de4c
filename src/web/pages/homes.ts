import { daemonStatus } from '../../daemon/heartbeat.js';
import type { Need } from '../../model/need.js';
import { SPEC_STATES } from '../../model/spec-record.js';
import { type Html, html, linkedBelow } from '../html.js';
import { needsAt, type Site } from '../site.js';
import type { Page } from './frame.js';
import { needCard, otherWork } from './overview.js';
import { badge, quiet, rows, section } from './parts.js';
import { specRows } from './spec-list.js';
import { hoursIn, periodTitle, summaryView } from './summary.js';

/** A home among several. Its pages lie below `root`. */
export type NamedSite = Site & Required<Pick<Site, 'name'>>;

const NEEDS_EACH = 10;
const ROWS = 5;

export function rootOf({ name }: NamedSite): string {
  return `/homes/${encodeURIComponent(name)}`;
}

/** All repositories on one page, with what needs the owner first. `broken` are the reasons why others cannot be shown. */
export async function homesPage(sites: NamedSite[], broken: string[], query: URLSearchParams): Promise<Page> {
  const needs = sites.map((site) => ({ site, all: needsAt(site) }));
  const waiting = needs.reduce((sum, { all }) => sum + all.length, broken.length);
  const cards = needs.flatMap(({ site, all }) => [
    ...all.slice(0, NEEDS_EACH).map((need) => linkedBelow(rootOf(site), needCard(need, site.name))),
    all.length > NEEDS_EACH &&
      html`<p><a href="${rootOf(site)}/">${all.length - NEEDS_EACH} more in ${site.name} →</a></p>`,
  ]);
  const faults = broken.map((reason) => html`<article class="card need bad"><p>${reason}</p></article>`);
  const body = [
    html`<h1 class="unseen">All repositories</h1>`,
    section(
      'needs',
      ['Needs you', waiting > 0 && html` <span class="badge wait">${waiting}</span>`],
      waiting === 0 ? quiet('Nothing is waiting for you.') : html`<div class="needs">${faults}${cards}</div>`,
    ),
    html`<h2>${periodTitle(hoursIn(query))}</h2>`,
    await Promise.all(needs.map(({ site, all }, index) => homeSection(site, all, hoursIn(query), index))),
  ];
  return { title: `${waiting > 0 ? `(${waiting}) ` : ''}All repositories`, body };
}

async function homeSection(site: NamedSite, needs: Need[], hours: number, index: number): Promise<Html> {
  const { home, store, name } = site;
  const { running, paused } = daemonStatus(home, store);
  const counts = store.counts();
  const summary = SPEC_STATES.flatMap((state) => (counts[state] ? `${counts[state]} ${state}` : []));
  const active = (['running', 'queued', 'passed'] as const).flatMap((state) => store.latest([state], ROWS));
  const others = await otherWork(site, needs);
  const work = [summaryView(site, hours), active.length > 0 && specRows(active), others.length > 0 && rows(others, '')];
  return section(
    `home-${index}`,
    html`<a href="${rootOf(site)}/">${name}</a> ${badge(paused ? 'paused' : running ? 'running' : 'no_daemon')}`,
    [quiet(summary.join(', ') || 'No specs yet.'), linkedBelow(rootOf(site), html`${work}`)],
  );
}
