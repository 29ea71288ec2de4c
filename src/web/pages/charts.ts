import type { Outcome } from '../../model/formats.js';
import type { Tally } from '../../store/tallies.js';
import type { Figures } from '../figures.js';
import { type Html, html } from '../html.js';
import { bar, dollars, duration, quiet } from './parts.js';

export const CHART_DAYS = 14;
const DAY_MS = 24 * 60 * 60 * 1000;
const PHASES = ['prepare', 'baseline', 'rebuild', 'work', 'import', 'grade', 'review', 'deliver'];
const ROLE_TONES: Record<string, string> = {
  worker: 'busy',
  reviewer: 'other',
  plan: 'wait',
  promotion: 'good',
  train: 'hue-1',
  revert: 'hue-2',
};

/** Each has a colour of its own in dashboard.css. A column stacks them in this order. */
const OUTCOMES: Record<Outcome, string> = {
  passed: 'good',
  tests_failed: 'bad',
  unproven: 'hue-1',
  review_failed: 'other',
  scope: 'hue-2',
  no_change: 'hue-3',
  drift: 'hue-4',
  blocked: 'wait',
  timeout: 'hue-5',
  stalled: 'hue-6',
  over_budget: 'hue-7',
  worker_error: 'hue-8',
  infra_error: 'hue-9',
  interrupted: 'busy',
  cancelled: 'idle',
};

interface Columns {
  title: string;
  days: string[];
  tallies: Tally[];
  /** By name, in the order of the stack. */
  tones: Record<string, string>;
  format(sum: number): string;
}

export function charts(figures: Figures): Html {
  const days = Array.from({ length: CHART_DAYS }, (_, index) =>
    new Date(Date.now() - (CHART_DAYS - 1 - index) * DAY_MS).toISOString().slice(0, 10),
  );
  const recent = (tallies: Tally[]): Tally[] => tallies.filter(({ day, sum }) => sum > 0 && days.includes(day));
  return html`<div class="charts">
${columns({ title: 'Outcomes', days, tallies: recent(figures.byDay('outcomes')), tones: OUTCOMES, format: String })}
${columns({ title: 'Spend', days, tallies: recent(figures.byDay('spending')), tones: ROLE_TONES, format: dollars })}
${phaseBars(figures.byName('phases', days[0]))}</div>`;
}

function columns({ title, days, tallies, tones, format }: Columns): Html {
  if (tallies.length === 0) return figure(title, '', quiet('Nothing in this time.'));
  const total = (which: (tally: Tally) => boolean): number =>
    tallies.filter(which).reduce((all, { sum }) => all + sum, 0);
  const tallest = Math.max(...days.map((day) => total((tally) => tally.day === day)));
  const tone = (name: string): string => tones[name] ?? 'idle';
  const present = new Set(tallies.map(({ name }) => name));
  const names = [...new Set([...Object.keys(tones), ...present])].filter((name) => present.has(name));
  const stacks = days.map((day, index) => {
    let top = 100;
    return names.map((name) => {
      const sum = total((tally) => tally.day === day && tally.name === name);
      const height = (sum / tallest) * 100;
      top -= height;
      return (
        sum > 0 &&
        html`<rect class="${tone(name)}" x="${index * 10 + 1}" y="${top.toFixed(2)}" width="8" height="${height.toFixed(2)}"><title>${day}: ${name} ${format(sum)}</title></rect>`
      );
    });
  });
  const legend = names.map(
    (name) =>
      html`<li class="${tone(name)}">${name.replaceAll('_', ' ')} <b>${format(total((tally) => tally.name === name))}</b></li>`,
  );
  return figure(
    title,
    `tallest day: ${format(tallest)}`,
    html`<svg class="columns" viewBox="0 0 ${days.length * 10} 100" preserveAspectRatio="none" role="img" aria-label="${title} by day">${stacks}</svg>
<div class="axis"><span>${days[0]}</span><span>today</span></div><ul class="legend">${legend}</ul>`,
  );
}

function phaseBars(tallies: Tally[]): Html {
  const means = tallies
    .map(({ name, sum, count }) => ({ name, ms: (sum / count) * 1000 }))
    .sort((a, b) => PHASES.indexOf(a.name) - PHASES.indexOf(b.name));
  const longest = Math.max(...means.map(({ ms }) => ms), 1);
  const rows = means.map(
    ({ name, ms }) => html`<li><span>${name}</span>${bar(0, ms / longest, 'busy')}<span>${duration(ms)}</span></li>`,
  );
  const body = rows.length > 0 ? html`<ol class="bars">${rows}</ol>` : quiet('Nothing in this time.');
  return figure('Time per phase', 'mean', body);
}

function figure(title: string, note: string, body: Html): Html {
  return html`<figure class="card"><figcaption>${title} <small>${note}</small></figcaption>${body}</figure>`;
}
