import { Refusal } from '../model/errors.js';
import { specSubject } from '../model/journal.js';
import { type Plan, type PlanEvent, slicesOf } from '../model/plan.js';
import type { Store } from '../store/store.js';
import { knownPlan, livePlans, record } from './journal.js';

const HOLD = 'plan';

/** Moves each program on from what has become of its slices. It runs no agent. */
export function steerPrograms(store: Store): void {
  for (const { id } of livePlans(store).filter(({ frozen }) => frozen)) {
    store.transaction(() => holdSlices(store, steered(store, knownPlan(store, id))));
  }
}

export function mergedSlices(store: Store, plan: Plan): string[] {
  return sliceIds(plan).filter((id) => store.spec(id)?.state === 'merged');
}

/** Whether an agent of the plan has something to do. */
export function hasStep(store: Store, plan: Plan): boolean {
  return !plan.waiting && (plan.phase === 'planning' || isBuilt(store, plan));
}

/** The name of the merge grant for the plan's latest drafts. */
export function grantNameOf({ id, draftings }: Plan): string {
  return `program-${id}.${draftings}`;
}

function isBuilt(store: Store, plan: Plan): boolean {
  const merged = mergedSlices(store, plan).length === slicesOf(plan.frozen).length;
  return (
    plan.phase === 'running' &&
    merged &&
    slicesOf(plan.frozen).every(({ spec, checkpoint }) => !checkpoint || plan.checkpointsPassed.includes(spec.id))
  );
}

/** Slices are held in advance, so that none can slip past a checkpoint or a new plan. */
export function holdSlices(store: Store, plan: Plan): void {
  const { id, phase, frozen, checkpointsPassed } = plan;
  let reason: string | null = null;
  if (phase === 'planning') reason = `Its plan, ${id}, is being revised.`;
  if (phase === 'drafted') reason = `Its plan waits for you: \`relay program show ${id}\`.`;
  for (const { spec, checkpoint } of slicesOf(frozen)) {
    const known = store.spec(spec.id);
    if (known?.state !== 'merged' && (known?.holds[HOLD] ?? null) !== reason)
      store.apply(spec.id, { type: 'held', by: HOLD, reason });
    if (checkpoint && !checkpointsPassed.includes(spec.id))
      reason ??= `Waits for the checkpoint after ${spec.id}: \`relay program show ${id}\`.`;
  }
}

export function dropSlices(store: Store, ids: string[]): void {
  for (const id of ids) {
    const known = store.spec(id);
    const cancellable = known?.inbox.sha256 && !['merged', 'failed', 'cancelled', 'invalid'].includes(known.state);
    if (cancellable) store.apply(id, { type: 'cancel_requested' });
    if (known?.holds[HOLD]) store.apply(id, { type: 'held', by: HOLD, reason: null });
  }
}

/** The owner's word to pass a checkpoint, or to go on after a stop or a delay. */
export function continueProgram(store: Store, id: string, answer: string | undefined): Plan {
  return store.transaction(() => {
    const plan = steered(store, knownPlan(store, id));
    if (plan.phase === 'cancelled') throw wasCancelled(id);
    const event = continuation(plan, answer);
    const next = event ? record(store, id, event) : plan;
    holdSlices(store, next);
    return next;
  });
}

/** `signed` is the owner's signature on the brief that `seen` has. */
export function approveWithoutDrafts(store: Store, seen: Plan, signed: string): void {
  store.transaction(() => {
    const { id, phase, draftings } = knownPlan(store, seen.id);
    if (phase === 'drafted' && draftings === seen.draftings)
      holdSlices(store, record(store, id, { type: 'plan_approved', signed }));
  });
}

export function cancelProgram(store: Store, id: string): Plan {
  return store.transaction(() => {
    const plan = knownPlan(store, id);
    if (['accepted', 'cancelled', 'filed'].includes(plan.phase)) throw new Refusal(`${id} is already ${plan.phase}.`);
    dropSlices(store, sliceIds(plan));
    return record(store, id, { type: 'plan_cancelled' });
  });
}

/** Signing takes the owner's time, and the plan may be cancelled meanwhile. What was signed goes the same way. */
export function refuseLateApproval(store: Store, id: string): never {
  store.transaction(() => dropSlices(store, sliceIds(knownPlan(store, id))));
  throw wasCancelled(id);
}

function sliceIds({ frozen }: Plan): string[] {
  return slicesOf(frozen).map(({ spec }) => spec.id);
}

function wasCancelled(id: string): Refusal {
  return new Refusal(`${id} was cancelled.`, { fix: "Start another with `relay plan 'REQUEST'`." });
}

function continuation(plan: Plan, answer: string | undefined): PlanEvent | undefined {
  if (plan.waiting || plan.phase === 'rejected') return { type: 'plan_continued', answer };
  if (answer)
    throw new Refusal(`${plan.id} is not waiting for an answer.`, {
      fix: `\`relay program continue ${plan.id}\` goes on without one.`,
    });
  return plan.run.suspension?.until ? { type: 'plan_hurried' } : undefined;
}

function steered(store: Store, plan: Plan): Plan {
  if (plan.phase === 'drafted' && isApproved(store, plan))
    return steered(store, record(store, plan.id, { type: 'plan_approved' }));
  if (plan.phase !== 'running' || plan.waiting) return plan;
  for (const { spec, checkpoint } of slicesOf(plan.frozen)) {
    const slice = store.spec(spec.id);
    const ending = store.last({
      subject: specSubject(spec.id),
      type: 'attempt_finished',
    })?.data;
    if (slice?.state === 'blocked' && slice.question && ending?.replan) {
      return record(store, plan.id, { type: 'plan_sent_back', slice: spec.id, question: slice.question });
    }
    if (checkpoint && slice?.state === 'merged' && !plan.checkpointsPassed.includes(spec.id))
      return record(store, plan.id, {
        type: 'plan_checkpoint',
        slice: spec.id,
        reason: `Checkpoint after ${spec.id}: ${checkpoint}`,
      });
  }
  return plan;
}

/** A revised plan with no new slice has no draft to sign, and waits for `approveWithoutDrafts`. */
function isApproved(store: Store, { drafts }: Plan): boolean {
  return (
    drafts.length > 0 &&
    drafts.every(({ id, stale }) => {
      const { inbox, state } = store.spec(id) ?? {};
      return state === 'merged' || (inbox?.status === 'admitted' && inbox.sha256 !== stale);
    })
  );
}
