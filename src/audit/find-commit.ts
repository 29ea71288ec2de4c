import { specIdOf } from '../model/journal.js';
import type { Store } from '../store/store.js';

export interface Provenance {
  spec: string;
  attempt: number;
  commit: string;
  /** `graded`: the candidate of some round. `merged`: the commit by which passed work was merged. */
  as: 'graded' | 'merged';
}

/** The attempts behind the commits that start with `prefix`, oldest first. The same work can be graded twice. */
export function findCommit(store: Store, prefix: string): Provenance[] {
  const found: Provenance[] = [];
  for (const [type, as] of [
    ['step_finished', 'graded'],
    ['merged', 'merged'],
  ] as const) {
    for (const { subject, data } of store.rows({ type })) {
      const spec = specIdOf(subject);
      if (spec === undefined || !data.includes(`"${prefix}`)) continue;
      const event = JSON.parse(data);
      const commit: unknown = as === 'merged' ? event.commit : event.result?.candidate;
      const attempt: number | null = as === 'merged' ? (store.spec(spec)?.passed_attempt ?? null) : event.attempt;
      if (typeof commit !== 'string' || !commit.startsWith(prefix) || attempt === null) continue;
      if (!found.some((one) => one.spec === spec && one.attempt === attempt && one.commit === commit)) {
        found.push({ spec, attempt, commit, as });
      }
    }
  }
  return found;
}
