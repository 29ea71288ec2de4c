import type { SpecStatus } from '../../model/spec-record.js';
import { counted, listed } from '../../model/text.js';
import { totalUsage } from '../../model/usage.js';
import { describeAttempts, describeCost, summarySince } from '../../store/summary.js';
import { type Html, html, type Part } from '../html.js';
import type { Site } from '../site.js';
import { price, quiet } from './parts.js';
import { specRows } from './spec-list.js';

const PERIODS = [12, 24, 72, 168];
const ROWS = 10;

/** The hours that an address asks to have summed up. */
export function hoursIn(query: URLSearchParams): number {
  return PERIODS.find((hours) => String(hours) === query.get('hours')) ?? 12;
}

export function periodTitle(chosen: number): Part {
  const name = (hours: number): string => (hours > 24 ? `${hours / 24} days` : `${hours} hours`);
  const others = PERIODS.filter((hours) => hours !== chosen).map(
    (hours) => html` <a href="/?hours=${hours}">${name(hours)}</a>`,
  );
  return [`The last ${name(chosen)} `, html`<small class="periods">${others}</small>`];
}

/** What landed, and what it cost. */
export function summaryView({ store }: Site, hours: number): Part {
  const summary = summarySince(store, new Date(Date.now() - hours * 3_600_000));
  const { merged, passed, reverted, promotions, attempts, cost } = summary;
  const tile = (figure: Part, label: string, note: Part): Html =>
    html`<div class="card tile"><b>${figure}</b> ${label}<small>${note}</small></div>`;
  const landing = [
    promotions > 0 && `${counted(promotions, 'promotion')} to main`,
    reverted.length > 0 && `reverted: ${listed(reverted)}`,
    passed.length > 0 && `${passed.length} more ready to merge`,
  ];
  const byRole = Object.entries(cost).map(([role, usage]) => `${role} ${price(usage)}`);
  const finished = Object.values(attempts).reduce((sum, count) => sum + count, 0);
  return [
    html`<div class="charts">${tile(merged.length, 'landed', landing.filter(Boolean).join('; '))}
${tile(attempts.passed ?? 0, `of ${finished} passed`, describeAttempts(summary))}
${tile(price(totalUsage(Object.values(cost))) || '$0.00', 'spent', byRole.join(', ') || describeCost(summary))}</div>`,
    merged.length > 0 && specRows(merged.slice(0, ROWS).map((id) => store.status(id) as SpecStatus)),
    merged.length > ROWS && quiet(html`<a href="/specs?state=merged">${merged.length - ROWS} more →</a>`),
  ];
}
