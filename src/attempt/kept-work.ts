import type { Launch, Seed } from '../model/formats.js';
import type { Store } from '../store/store.js';

/** What a later attempt can go on from: the last work that passed the tests, or else what this one started from. */
export function keptWork(store: Store, { spec, base, seed }: Launch): Seed | undefined {
  const kind = seed?.kind === 'submitted' ? 'submitted' : 'regrade';
  let kept = seed;
  for (const { grade, review } of store.progress(spec).rounds) {
    if (grade?.outcome !== 'passed') break;
    kept = { kind, author: seed?.author, base, commit: grade.candidate, findings: review?.open ?? kept?.findings };
  }
  return kept;
}
