import type { AttemptEnding } from '../model/attempt-ending.js';
import { sha256 } from '../model/digest.js';
import type { AgentRun, Finding, Grade, Launch, Outcome, Review, Seed } from '../model/formats.js';
import { describeFinding } from '../model/spec-text.js';
import type { Worked } from '../model/steps.js';
import { counted, listed } from '../model/text.js';
import { findingsSignature } from '../review/dispositions.js';
import { isBlocker } from '../review/verdict.js';

const RUN_OUTCOMES: Partial<Record<AgentRun['ending'], Outcome>> = { stalled: 'stalled', over_budget: 'over_budget' };

export const ALREADY_GREEN: AttemptEnding = {
  outcome: 'blocked',
  reason:
    "The spec's own tests and checks already pass on the base, so they would prove nothing. No worker was started.",
};

/** A worker that left nothing to grade. After an answer to its question, another goes on from `kept`. */
export function workerEnding({ run, answer }: Worked, kept: Seed | undefined): AttemptEnding {
  if (run.ending === 'finished' || (run.ending === 'crashed' && answer?.status === 'blocked')) {
    const question = answer?.question?.trim() || answer?.summary?.trim() || 'It gave no question.';
    const feedback = kept?.feedback ?? 'An earlier worker stopped to ask the owner, who has answered.';
    const resume = kept && { ...kept, feedback };
    return { outcome: 'blocked', reason: `The worker asks: ${question}`, question, replan: answer?.replan, resume };
  }
  return { outcome: RUN_OUTCOMES[run.ending] ?? 'worker_error', reason: withRefusals(run.detail, run) };
}

/** The work is `kept` where it lacks only proof, or what the owner can accept. */
export function gradeEnding(
  { attempt, base }: Launch,
  grade: Grade,
  kept: Seed | undefined,
  worker?: AgentRun,
): AttemptEnding {
  const { outcome, reason, feedback, failures, obstacle, candidate: commit, intrusions } = grade;
  const { paths = [], exceptions } = obstacle ?? {};
  const secrets = intrusions?.secrets ?? [];
  return {
    outcome,
    reason: withRefusals(reason, worker),
    feedback,
    signature: sha256(JSON.stringify([outcome, failures.toSorted()])),
    ...((paths.length > 0 || outcome === 'unproven') && {
      obstructed: { attempt, base, commit, paths, worker: kept?.worker },
    }),
    ...(exceptions && { acceptable: { attempt, base, commit, exceptions, secrets, feedback } }),
    ...((exceptions || outcome === 'unproven') && { resume: kept }),
  };
}

/** A review that neither passed nor can be answered by another revision. */
export function reviewEnding(review: Review, rounds: number, resume: Seed): AttemptEnding {
  const run = review.runs.at(-1) as AgentRun;
  if (review.verdict === 'revise') {
    const reason = `After ${counted(rounds, 'round')} the reviewer still finds ${described(review.open)}`;
    return { outcome: 'review_failed', reason, signature: sha256(findingsSignature(review.open)) };
  }
  if (review.verdict === 'blocked') {
    const question =
      [...(review.answer?.limitations ?? []), ...review.open.map(describeFinding)].join(' ') || 'It gave no reason.';
    return { outcome: 'blocked', reason: `The reviewer needs the owner: ${question}`, question, resume };
  }
  const problems = listed(review.problems);
  if (run.ending === 'over_budget') return { outcome: 'over_budget', reason: run.detail };
  // The reviewer failed, not the work: it is kept, and reviewed again on `relay retry`.
  if (run.ending !== 'finished')
    return { outcome: 'infra_error', reason: `No review could be had. ${problems}`, resume };
  return {
    outcome: 'review_failed',
    reason: `The reviewer gave no acceptable answer: ${problems}.`,
    signature: 'no acceptable review',
    resume,
  };
}

export function contestedEnding(declined: Finding[], deadlocked: Finding[], resume: Seed): AttemptEnding {
  const question = [
    declined.length > 0 && `The worker has twice declined ${described(declined)}`,
    deadlocked.length > 0 && `The reviewer calls this resolved, but its command still fails: ${described(deadlocked)}`,
  ]
    .filter(Boolean)
    .join(' ');
  const contested = [...new Set([...declined, ...deadlocked])];
  return { outcome: 'blocked', reason: question, question, contested, resume };
}

function described(findings: Finding[]): string {
  return listed((findings.some(isBlocker) ? findings.filter(isBlocker) : findings).map(describeFinding), 3);
}

/** A host that the gateway refused is often the real cause of a failure. */
function withRefusals(reason: string, run: AgentRun | undefined): string {
  const refusals = (run?.hosts ?? []).flatMap(({ refusal }) => (refusal && !reason.includes(refusal) ? [refusal] : []));
  return [reason, ...refusals.slice(0, 3)].join(' ');
}
