import { daemonStatus } from '../daemon/heartbeat.js';
import { SPEC_STATES } from '../model/spec-record.js';
import type { Measure } from './figures.js';
import type { Site } from './site.js';

export const METRICS_TYPE = 'text/plain; version=0.0.4; charset=utf-8';

type Sample = [labels: string, value: number];

/** Prometheus's text format. Every label's value is a word of Relay's own, so none needs escaping. */
export function metricsText({ home, store, figures }: Site): string {
  const { running, paused } = daemonStatus(home, store);
  const counts = store.counts();
  const states = SPEC_STATES.map((state): Sample => [`{state="${state}"}`, counts[state] ?? 0]);
  const by = (label: string, measure: Measure, field: 'count' | 'sum'): Sample[] =>
    figures.byName(measure).map((tally) => [`{${label}="${tally.name}"}`, tally[field]]);
  return [
    metric('daemon_up', 'Whether a daemon holds this home.', [['', Number(running)]]),
    metric('paused', 'Whether launching is paused.', [['', Number(paused !== null)]]),
    metric('specs', 'Specs in each state.', states),
    metric('attempts_total', 'Finished attempts.', by('outcome', 'outcomes', 'count')),
    metric('spend_usd_total', 'Dollars spent on models with a known price.', by('role', 'spending', 'sum')),
    metric('tokens_total', 'Tokens, in and out.', by('role', 'spending', 'count')),
    metric('phase_runs_total', 'Finished steps.', by('phase', 'phases', 'count')),
    metric('phase_seconds_total', 'Time spent in finished steps.', by('phase', 'phases', 'sum')),
  ].join('');
}

function metric(name: string, help: string, samples: Sample[]): string {
  const type = name.endsWith('_total') ? 'counter' : 'gauge';
  const lines = samples.map(([labels, value]) => `relay_${name}${labels} ${value}\n`);
  return `# HELP relay_${name} ${help}\n# TYPE relay_${name} ${type}\n${lines.join('')}`;
}
