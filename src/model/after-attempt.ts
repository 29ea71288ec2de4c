import type { Acceptable } from './attempt-ending.js';
import { describeExceptions } from './exceptions.js';
import type { Outcome } from './formats.js';
import type { EventOf } from './spec-events.js';
import type { SpecRecord, Verdict } from './spec-record.js';
import { oneLine } from './text.js';

type Finished = EventOf<'attempt_finished'>;

const MAX_LOSSES = 2;

/** What each outcome means for the spec. Only a `failure` uses up an attempt. */
const CONSEQUENCE: Record<Outcome, 'failure' | Verdict['state']> = {
  passed: 'passed',
  tests_failed: 'failure',
  scope: 'failure',
  no_change: 'failure',
  drift: 'failure',
  review_failed: 'failure',
  timeout: 'failure',
  stalled: 'failure',
  worker_error: 'failure',
  over_budget: 'failed',
  unproven: 'blocked',
  blocked: 'blocked',
  interrupted: 'blocked',
  infra_error: 'blocked',
  cancelled: 'cancelled',
};

/** The spec once its open attempt has ended: ready for another, or with a verdict. */
export function afterAttempt(before: SpecRecord, ending: Finished): SpecRecord {
  const record: SpecRecord = {
    ...before,
    open: null,
    author: ending.author ?? null,
    seed: ending.resume ?? null,
    question: ending.question ?? null,
    contested: ending.contested ?? [],
    acceptable: ending.acceptable,
    ...(ending.broken_base && { broken_base: ending.broken_base }),
    obstructed: ending.obstructed ?? (before.seed?.kind === 'regrade' ? null : before.obstructed),
  };
  if (ending.passed) {
    const verdict: Verdict = { state: 'passed', reason: null, notice: null };
    const budget = { ...record.budget, last_failure: null };
    return { ...record, ...ending.passed, budget, passed_attempt: ending.attempt, obstructed: null, verdict };
  }
  if (before.open?.cancelling) return { ...record, verdict: cancelled(record.id) };
  // The inbox says what is wrong. The work goes on from `resume` once it is authorized again.
  if (ending.unauthorized || ending.superseded) return record;

  if (ending.acceptable) return { ...record, verdict: awaitingAcceptance(record.id, ending.acceptable) };

  const consequence = CONSEQUENCE[ending.outcome];
  if (ending.broken_base) {
    const next = `Run \`relay doctor --fix\`, then \`relay retry ${record.id}\`. If this spec is to mend it, retry as it is.`;
    return { ...record, verdict: escalation('blocked', ending, next) };
  }
  if (ending.outcome === 'over_budget') {
    const next = `Raise that limit in relay.yaml, and it goes on from its work. \`relay retry ${record.id}\` does so on a new budget.`;
    return { ...record, verdict: escalation('failed', ending, next) };
  }
  if (consequence !== 'failure') return { ...record, verdict: escalation(consequence, ending, decision(record)) };

  const { budget } = record;
  const last_failure = { feedback: ending.feedback ?? ending.reason, signature: ending.signature ?? null };
  const failures = [...budget.failures, { attempt: ending.attempt, outcome: ending.outcome }];
  // Work that fails the same way twice is a dead end. What CI, a maintainer or the owner asked for is still to be done.
  const kept = record.seed?.failure && repeats(before, ending) ? null : record.seed;
  const seed = kept ?? (before.seed?.kind === 'feedback' ? before.seed : null);
  const failed: SpecRecord = { ...record, seed, budget: { ...budget, failures, last_failure } };
  const stop = whyStop(before, ending);
  if (!stop) return failed;
  const tried = failures.map(({ attempt, outcome }) => `${attempt} (${outcome})`).join(', ');
  return { ...failed, verdict: escalation('failed', ending, `${stop} Attempts: ${tried}. ${decision(failed)}`) };
}

/** A lost attempt is no failure. A disk that loses one after another is for the owner to look at. */
export function afterLoss(before: SpecRecord, reason: string): SpecRecord {
  const losses = (before.budget.losses ?? 0) + 1;
  const record = { ...before, open: null, budget: { ...before.budget, losses } };
  if (before.open?.cancelling) return { ...record, verdict: cancelled(record.id) };
  if (losses <= MAX_LOSSES) return record;
  const lost = `${reason} That has happened ${losses} times. ${decision(record)}`;
  return { ...record, verdict: { state: 'blocked', reason: lost, notice: lost } };
}

export function cancelled(id: string, how: 'Cancelled' | 'Dismissed' = 'Cancelled'): Verdict {
  const reason = `${how} by the owner. \`relay retry ${id}\` starts it again.`;
  return { state: 'cancelled', reason, notice: reason };
}

/** The owner has said no to work that awaited acceptance, if any did. The next worker is told so. */
export function declined(record: SpecRecord): SpecRecord {
  if (!record.acceptable) return record;
  const { exceptions, feedback } = record.acceptable;
  const refusal = `The owner was asked to accept ${describeExceptions(exceptions)}, and said no. Find a way without that.`;
  const last_failure = { feedback: `${refusal}\n\n${feedback}`, signature: null };
  return { ...record, budget: { ...record.budget, last_failure } };
}

function awaitingAcceptance(id: string, { attempt, exceptions }: Acceptable): Verdict {
  const detail = `Attempt ${attempt} passes as it stands, but for ${describeExceptions(exceptions)}.`;
  const reason = `${detail} \`relay accept ${id}\` shows that and signs for it; \`relay retry ${id}\` says no.`;
  return { state: 'blocked', reason, detail, notice: detail };
}

function repeats({ budget }: SpecRecord, { signature }: Finished): boolean {
  return signature !== undefined && signature === budget.last_failure?.signature;
}

function whyStop(record: SpecRecord, ending: Finished): string | undefined {
  const { budget, seed } = record;
  if (seed?.kind === 'submitted') return 'Submitted work is not retried.';
  if (repeats(record, ending) && !ending.next_worker) return 'The same failure came twice.';
  if (budget.failures.length + 1 >= ending.max_attempts) return 'No attempts are left.';
  return undefined;
}

/** Outcomes that leave a candidate. */
const WITH_WORK: (Outcome | undefined)[] = ['tests_failed', 'scope', 'unproven', 'review_failed'];

function decision({ id, question, contested, obstructed, budget }: SpecRecord): string {
  const answer = `\`relay answer ${id} TEXT\``;
  if (contested.length > 0) return `Waive it with \`relay waive ${id} FINDING\`, or decide with ${answer}.`;
  if (question) return `Reply with ${answer}.`;
  const hasWork = WITH_WORK.includes(budget.failures.at(-1)?.outcome);
  const byHand = hasWork ? ` \`relay take ${id}\` gives you its work, to finish by hand.` : '';
  if (!obstructed?.paths.length) return `Edit the spec and approve it again, or run \`relay retry ${id}\`.${byHand}`;
  return (
    `Attempt ${obstructed.attempt} passes as it stands, but changed what it may not: \`relay show ${id}/${obstructed.attempt}\` has the diff. ` +
    `If that change is right, add \`may_change: ${JSON.stringify(obstructed.paths)}\` to the spec and approve it; the same work is then graded again.`
  );
}

function escalation(state: Verdict['state'], ending: Finished, next: string): Verdict {
  const say = (finding: string): string => `${oneLine(finding, 1000)} ${next}`;
  const detail = ending.question && oneLine(ending.reason, 1000);
  return { state, reason: say(ending.reason), detail, notice: say(ending.feedback ?? ending.reason) };
}
