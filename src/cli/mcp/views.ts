import { daemonView } from '../../daemon/heartbeat.js';
import type { Runtime } from '../../jobs/runtime.js';
import { specSubject } from '../../model/journal.js';
import type { Need } from '../../model/need.js';
import { proofSentences } from '../../model/proof-text.js';
import type { SpecRecord, SpecStatus } from '../../model/spec-record.js';
import { needsOf } from '../../needs/needs.js';

// What an agent may be told. It could pass anything on to a worker, so it gets what workers and notices get.

/** The owner's own reasons for these may quote the spec's file, or name a hidden test. */
const PLAIN_REASONS: Record<string, string> = {
  invalid: 'Its file is not valid. `relay check` tells the owner why.',
  unapproved: 'It has no valid approval, and no grant covers it.',
  approval_expired: 'Its approval has expired.',
};

export function specView({ store }: Runtime, { id, state, verdict }: SpecRecord): SpecStatus {
  const status = store.status(id) as SpecStatus;
  const safe = verdict?.state === state ? verdict.notice : status.reason;
  return { ...status, reason: PLAIN_REASONS[state] ?? safe };
}

export function needsView({ home, store }: Runtime): Need[] {
  return needsOf(home, store, daemonView(home, store)).map(({ notice, detail, ...need }) => ({
    ...need,
    detail: PLAIN_REASONS[need.code] ?? notice ?? detail,
  }));
}

export function resultView({ store }: Runtime, id: string, attempt: number): object {
  const ending = store
    .entries({ subject: specSubject(id), type: 'attempt_finished' })
    .find(({ data }) => data.attempt === attempt)?.data;
  const { rounds, cost } = store.progress(id, attempt);
  return {
    spec: id,
    attempt,
    outcome: ending?.outcome ?? (store.spec(id)?.open?.attempt === attempt ? 'open' : 'lost'),
    reason: ending?.feedback ?? ending?.reason ?? null,
    rounds: rounds.map(({ round, answer, grade, review }) => ({
      round,
      worker_says: answer?.summary ?? answer?.question,
      commit: grade?.candidate,
      tests: grade && { outcome: grade.outcome, detail: grade.feedback },
      proof: grade?.proof && proofSentences(grade.proof, { isOwner: false, quote: JSON.stringify, most: 10 }),
      review: review && { verdict: review.verdict, criteria: review.answer?.criteria, findings: review.open },
    })),
    cost,
  };
}
