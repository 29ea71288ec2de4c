import type { Usage } from '../model/formats.js';
import { counted } from '../model/text.js';
import { describeUsage, totalUsage } from '../model/usage.js';
import type { Store } from './store.js';

/** What happened in a home since some time. `relay status --since` prints it, and the dashboard opens with it. */
export interface Summary {
  from: string;
  /** Specs, the latest first. Each is still in that state. */
  merged: string[];
  reverted: string[];
  /** All that wait to be merged, however long ago they passed. */
  passed: string[];
  /** Those in which Relay moved `main` itself. */
  promotions: number;
  /** Finished attempts, by outcome. */
  attempts: Record<string, number>;
  /** By role. */
  cost: Record<string, Usage>;
}

export function summarySince(store: Store, from: Date): Summary {
  const [after, upTo] = [store.seqAt(from), store.head().seq];
  const attempts: Summary['attempts'] = {};
  for (const { name, count } of store.tallies.outcomes(after, upTo)) attempts[name] = (attempts[name] ?? 0) + count;
  return {
    from: from.toISOString(),
    merged: store.changedBy('merged', 'merged', after),
    passed: store.idsIn('passed'),
    reverted: store.changedBy('reverted', 'cancelled', after),
    promotions: store.entries({ type: 'promoted', after }).length,
    attempts,
    cost: store.tallies.usage(after, upTo),
  };
}

/** Such as "5 attempts: 4 passed, 1 tests failed". */
export function describeAttempts({ attempts }: Summary): string {
  const all = Object.entries(attempts).sort(([, a], [, b]) => b - a);
  const total = all.reduce((sum, [, count]) => sum + count, 0);
  const each = all.map(([outcome, count]) => `${count} ${outcome.replaceAll('_', ' ')}`);
  return total === 0 ? 'No attempt finished' : `${counted(total, 'attempt')}: ${each.join(', ')}`;
}

export function describeCost({ cost }: Summary): string {
  const total = totalUsage(Object.values(cost));
  return total.calls === 0 ? 'No model calls' : describeUsage(total);
}
