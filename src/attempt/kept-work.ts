import { keptProof, workerOf } from '../model/facts.js';
import type { Launch, Seed } from '../model/formats.js';
import type { Store } from '../store/store.js';

/** What a later attempt can go on from: the last work that passed the tests as it stood, or else what this one started from. */
export function keptWork(store: Store, launch: Launch): Seed | undefined {
  const { spec, attempt, base, seed } = launch;
  const { rounds } = store.progress(spec);
  const makers = { author: seed?.author, worker: workerOf(launch, rounds) };
  const kind = seed?.kind === 'submitted' ? 'submitted' : 'regrade';
  let kept = seed;
  for (const { grade, review } of rounds) {
    if (!grade || !(grade.outcome === 'passed' || grade.outcome === 'unproven' || grade.obstacle?.exceptions)) break;
    kept = {
      kind,
      ...makers,
      base,
      commit: grade.candidate,
      proof: keptProof(grade, attempt),
      findings: review?.open ?? kept?.findings,
    };
  }
  return kept;
}
