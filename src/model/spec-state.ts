import { afterAttempt, afterLoss, cancelled, declined } from './after-attempt.js';
import { Refusal } from './errors.js';
import { afterSuspension, describeSuspension, NOT_STARTED } from './setback.js';
import type { EventOf, InboxEntry, SpecEvent } from './spec-events.js';
import {
  freshBudget,
  type OpenAttempt,
  type SpecRecord,
  type SpecState,
  unseenSpec,
  type Verdict,
} from './spec-record.js';
import { parseStep } from './steps.js';
import { NO_USAGE, totalUsage } from './usage.js';

/** How often passed work may be rebuilt on a moved base, and revised for CI or a maintainer, within one budget. */
export const MAX_REBUILDS = 20;
export const MAX_REVISIONS = 3;

export const LAUNCH_HOLD = 'launch';

/**
 * The one route for every change to a spec. It throws a Refusal where the event cannot follow, and gives undefined
 * where nothing is left to remember.
 */
export function transition(
  id: string,
  before: SpecRecord | undefined,
  event: SpecEvent,
  at: string,
): SpecRecord | undefined {
  if (!before && event.type !== 'sighted' && event.type !== 'held') throw new Refusal(`There is no spec ${id}.`);
  const record = withCurrentBudget(applied(before ?? unseenSpec(id, at), event, at));
  const forgettable = record.inbox.status === 'removed' && record.attempts === 0;
  if (forgettable && Object.keys(record.holds).length === 0) return undefined;
  const [state, reason] = standing(record);
  return { ...record, state, reason, updated_at: at };
}

function applied(record: SpecRecord, event: SpecEvent, at: string): SpecRecord {
  switch (event.type) {
    case 'sighted': {
      const { type: _type, ...inbox } = event;
      return sighted(record, inbox);
    }
    case 'held':
      return withHold(record, event.by, event.reason);
    case 'attempt_started':
      return started(record, event);
    case 'launch_delayed': {
      demand(record, isLaunchable(record), 'launched');
      const launch = { ...afterSuspension(record.launch ?? NOT_STARTED, event.delay), at };
      return withHold({ ...record, launch }, LAUNCH_HOLD, `It could not be launched. ${event.delay.reason}`);
    }
    case 'step_started': {
      const tells = record.open?.feedback && parseStep(event.step).phase === 'work';
      return progressed(record, event, { step: event.step, ...(tells && { feedback: 'told' }) });
    }
    case 'step_finished': {
      const heeded = record.open?.feedback === 'told' && { feedback: undefined };
      return { ...progressed(record, event, { ...heeded }), budget: { ...record.budget, suspensions: {} } };
    }
    case 'work_saved':
      return progressed(record, event);
    case 'spent':
      return spent(progressed(record, event), event);
    case 'suspended': {
      const { suspension, suspensions } = afterSuspension(record.budget, event);
      return { ...progressed(record, event, { suspension }), budget: { ...record.budget, suspensions } };
    }
    case 'resumed':
      demand(record, record.open?.attempt === event.attempt && record.open.suspension !== null, 'resumed');
      return { ...record, open: { ...(record.open as OpenAttempt), suspension: null } };
    case 'delivering':
      demand(record, !record.open?.cancelling, 'delivered');
      return { ...progressed(record, event), delivered: [...record.delivered, event.commit] };
    case 'attempt_finished':
      demand(record, (event.outcome === 'passed') === (event.passed !== undefined), 'finished');
      demand(record, !event.passed || record.delivered.includes(event.passed.commit), 'passed undelivered');
      return finished(progressed(record, event), event);
    case 'attempt_lost':
      demand(record, record.open?.attempt === event.attempt, 'lost');
      return afterLoss(record, event.reason);
    case 'cancel_requested':
      if (record.open) return { ...record, open: { ...record.open, cancelling: true } };
      demandState(record, 'cancelled', 'unapproved', 'waiting', 'queued', 'blocked', 'passed');
      return closed(record, cancelled(record.id));
    case 'dismissed':
      if (record.open) return { ...record, open: { ...record.open, cancelling: true } };
      return record.state === 'merged' ? record : closed(record, cancelled(record.id, 'Dismissed'));
    case 'retried':
      demandState(record, 'retried', 'blocked', 'failed', 'cancelled');
      demand(record, record.inbox.status !== 'removed', 'retried while its file is gone from the inbox');
      if (record.acceptable) return reopened(declined(record));
      // Work that was kept is not paid for again.
      return {
        ...reopened(record),
        seed: event.fresh || record.question || record.state === 'cancelled' ? null : record.seed,
      };
    case 'cap_raised':
      demandState(record, 'continued', 'failed');
      return { ...record, verdict: null };
    case 'revised': {
      demandRevisable(record);
      const feedback = [...(record.feedback ?? []), { text: event.text, signed: event.signed, at }];
      if (record.open) return { ...record, feedback, open: { ...record.open, feedback: 'given' } };
      return { ...reopened(record), feedback, seed: event.seed ?? null, obstructed: null };
    }
    case 'feedback_signed': {
      const { text, signed } = event;
      return { ...record, feedback: record.feedback?.map((one) => (one.text === text ? { ...one, signed } : one)) };
    }
    case 'answered': {
      demandState(record, 'answered', 'blocked', 'failed');
      const answer = { question: record.question ?? record.verdict?.notice ?? '', answer: event.answer, at };
      const afresh = record.state === 'failed' || record.acceptable;
      const seed = record.acceptable ? null : record.seed;
      const unparked = afresh ? { ...reopened(declined(record)), seed } : { ...record, verdict: null, question: null };
      return { ...unparked, contested: [], answers: [...record.answers, answer] };
    }
    case 'waived': {
      const contested = record.contested.filter(({ id }) => id !== event.finding);
      demand(record, record.state === 'blocked' && contested.length < record.contested.length, 'given that waiver');
      return contested.length > 0 ? { ...record, contested } : { ...record, contested, verdict: null, question: null };
    }
    case 'accepted':
      demand(record, record.state === 'blocked' && record.acceptable?.attempt === event.attempt, 'accepted');
      return { ...record, acceptable: undefined, verdict: null };
    case 'reseeded':
      return reseeded(record, event);
    case 'delivery_noted':
    case 'escalated':
    case 'merged':
      return afterDelivery(record, event);
    case 'reverted':
      demandState(record, 'reverted', 'merged');
      return backedOut({ ...record, reverted: event.commit }, event.reason);
    case 'unmerged': {
      demandState(record, 'unmerged', 'merged');
      const { reason, again } = event;
      if (!again) return backedOut(record, reason);
      return { ...record, pull_request: null, remerge: true, verdict: { state: 'passed', reason, notice: reason } };
    }
    default:
      return event satisfies never;
  }
}

function standing({ inbox, open, verdict, holds, budget }: SpecRecord): [SpecState, string | null] {
  if (open?.suspension) return ['queued', describeSuspension(open.suspension)];
  if (open) return ['running', null];
  const sameText = inbox.status === 'removed' || inbox.sha256 === budget.sha256;
  if (verdict && (sameText || verdict.state === 'merged')) return [verdict.state, verdict.reason];
  if (inbox.status === 'invalid' || inbox.status === 'unapproved') return [inbox.status, inbox.reason];
  if (inbox.status === 'removed' && inbox.file) return ['cancelled', `${inbox.file} was taken out of the inbox.`];
  const [hold] = Object.values(holds);
  return hold ? ['waiting', hold] : ['queued', null];
}

/** A newly approved edit opens a new budget, once no attempt at the old text is open. */
function withCurrentBudget(record: SpecRecord): SpecRecord {
  const { inbox, budget, open, verdict } = record;
  if (open || inbox.status !== 'admitted' || inbox.sha256 === budget.sha256) return record;
  return verdict?.state === 'merged'
    ? record
    : { ...reopened(record), feedback: undefined, budget: freshBudget(inbox.sha256) };
}

function reopened(record: SpecRecord): SpecRecord {
  const last_failure = record.budget.last_failure && { ...record.budget.last_failure, signature: null };
  const budget = { ...freshBudget(record.budget.sha256), last_failure };
  const unasked = { question: null, contested: [], acceptable: undefined };
  return { ...withoutLaunchDelay(record), ...unasked, budget, verdict: null, seed: null };
}

/** The verdict holds for the text that is in the inbox now, approved or not. */
function closed(record: SpecRecord, verdict: Verdict): SpecRecord {
  return {
    ...withoutLaunchDelay(record),
    verdict,
    remerge: undefined,
    budget: { ...record.budget, sha256: record.inbox.sha256 },
  };
}

/** Merged work that the branches no longer hold. */
function backedOut(record: SpecRecord, how: string): SpecRecord {
  const reason = `${how} \`relay retry ${record.id}\` does it again.`;
  return closed({ ...record, pull_request: null }, { state: 'cancelled', reason, notice: reason });
}

function withoutLaunchDelay(record: SpecRecord): SpecRecord {
  return withHold({ ...record, launch: undefined }, LAUNCH_HOLD, null);
}

/** Nothing holds it back, unless an earlier launch failed. */
export function isLaunchable({ state, open, holds }: SpecRecord): boolean {
  return !open && (state === 'queued' || state === 'waiting') && Object.keys(holds).every((by) => by === LAUNCH_HOLD);
}

function sighted(record: SpecRecord, inbox: InboxEntry): SpecRecord {
  // A file that cannot be read has no hash, so another error is the only sign of an edit since it was dismissed.
  const brokenAnew = inbox.status === 'invalid' && !inbox.sha256 && inbox.reason !== record.inbox.reason;
  if (brokenAnew && !record.budget.sha256 && record.state === 'cancelled') return { ...record, inbox, verdict: null };
  if (inbox.sha256 === record.inbox.sha256) return { ...record, inbox };
  // Held from the first moment, so that no process can launch it before its dependencies are looked at.
  const hold = inbox.depends_on.length > 0 ? `Waits for ${inbox.depends_on.join(', ')}.` : null;
  return withHold({ ...record, inbox }, 'dependencies', hold);
}

function withHold(record: SpecRecord, by: string, reason: string | null): SpecRecord {
  const { [by]: _released, ...others } = record.holds;
  return { ...record, holds: reason === null ? others : { ...others, [by]: reason } };
}

function started(record: SpecRecord, { attempt, sha256 }: EventOf<'attempt_started'>): SpecRecord {
  demand(record, isLaunchable(record) && attempt === record.attempts + 1 && sha256 === record.inbox.sha256, 'launched');
  const open = { attempt, sha256, step: null, cancelling: false, suspension: null, elapsed_ms: 0 };
  const submitted = record.seed ? record.submitted : undefined;
  return { ...withoutLaunchDelay(record), attempts: attempt, open, merge: undefined, submitted };
}

/** Feedback that no worker has dealt with calls for another attempt, however this one ended. */
function finished(record: SpecRecord, event: EventOf<'attempt_finished'>): SpecRecord {
  const after = afterAttempt(record, event);
  const goesOn = record.open?.feedback && !record.open.cancelling;
  return goesOn ? { ...reopened(after), seed: event.resume ?? null, obstructed: null } : after;
}

export function demandRevisable(record: SpecRecord): void {
  demand(record, !['invalid', 'unapproved', 'merged'].includes(record.state) && !record.open?.cancelling, 'revised');
}

function progressed(
  record: SpecRecord,
  { attempt, elapsed_ms }: { attempt: number; elapsed_ms?: number },
  change: Partial<OpenAttempt> = {},
): SpecRecord {
  demand(record, record.open?.attempt === attempt && record.open.suspension === null, `advanced in attempt ${attempt}`);
  const open = record.open as OpenAttempt;
  return { ...record, open: { ...open, elapsed_ms: elapsed_ms ?? open.elapsed_ms, ...change } };
}

function spent(record: SpecRecord, { role, usage }: EventOf<'spent'>): SpecRecord {
  return {
    ...record,
    budget: { ...record.budget, spent: totalUsage([record.budget.spent, usage]) },
    cost: { ...record.cost, [role]: totalUsage([record.cost[role] ?? NO_USAGE, usage]) },
  };
}

function reseeded(record: SpecRecord, { seed, reason }: EventOf<'reseeded'>): SpecRecord {
  if (seed.kind === 'submitted') {
    demand(record, !record.open, 'given other work');
    demandState(record, 'given other work', 'queued', 'blocked', 'failed', 'cancelled', 'passed');
    return { ...reopened(record), seed, submitted: seed.commit };
  }
  demandState(record, 'rebuilt', 'passed');
  const [counter, cap] =
    seed.kind === 'feedback' ? (['revisions', MAX_REVISIONS] as const) : (['rebuilds', MAX_REBUILDS] as const);
  if (record.budget[counter] >= cap) return blockedOn(record, `${reason} It has had its ${cap} ${counter}.`);
  return { ...record, seed, verdict: null, budget: { ...record.budget, [counter]: record.budget[counter] + 1 } };
}

function afterDelivery(record: SpecRecord, event: EventOf<'delivery_noted' | 'escalated' | 'merged'>): SpecRecord {
  if (event.type === 'merged') {
    // A person may merge a pull request whatever has become of its spec since.
    demand(record, !record.open && record.commit !== null && record.state !== 'merged', 'merged');
    return {
      ...withoutLaunchDelay(record),
      seed: null,
      merge: undefined,
      remerge: undefined,
      verdict: { state: 'merged', reason: event.reason ?? null, notice: null },
    };
  }
  demandState(record, 'delivered', 'passed');
  if (event.type === 'escalated') return blockedOn(record, event.reason, event.commands);
  const pull_request = event.pull_request ?? record.pull_request;
  const merge = event.merge ?? record.merge;
  return { ...record, pull_request, merge, verdict: { state: 'passed', reason: event.reason, notice: event.reason } };
}

function blockedOn(record: SpecRecord, finding: string, commands?: string[]): SpecRecord {
  const reason = `${finding} \`relay retry ${record.id}\` starts it afresh.`;
  return { ...record, verdict: { state: 'blocked', reason, notice: reason, commands } };
}

function demandState(record: SpecRecord, action: string, ...states: SpecState[]): void {
  demand(record, states.includes(record.state), action);
}

function demand(record: SpecRecord, holds: boolean, action: string): void {
  if (holds) return;
  throw new Refusal(`${record.id} is ${record.state}, so it cannot be ${action}.`, {
    fix: `\`relay show ${record.id}\` tells where it stands.`,
  });
}
