import type { Grade, Review, Seed } from '../model/formats.js';
import type { Attempt } from './context.js';

/** What a later attempt can go on from: the last work that passed the tests, or else what this one started from. */
export function keptWork({ steps, launch }: Attempt): Seed | undefined {
  const { base, seed } = launch;
  let kept = seed;
  for (let round = 1; ; round += 1) {
    const grade = steps.resultOf<Grade>(`grade-${round}`);
    if (grade?.outcome !== 'passed') return kept;
    const findings = steps.resultOf<Review>(`review-${round}`)?.open ?? kept?.findings;
    const kind = seed?.kind === 'submitted' ? 'submitted' : 'regrade';
    kept = { kind, author: seed?.author, base, commit: grade.candidate, findings };
  }
}
