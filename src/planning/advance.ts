import { delayAfter } from '../attempt/delays.js';
import { Errand, underLease } from '../attempt/errand.js';
import { whileWanted } from '../attempt/errand-watch.js';
import { currentBase } from '../delivery/base.js';
import type { Runtime } from '../jobs/runtime.js';
import { pendingDelay, soonestEnd } from '../model/delay.js';
import { explain, InputError } from '../model/errors.js';
import type { Usage } from '../model/formats.js';
import { delaysOf, type Plan, type PlanEvent, planSubject } from '../model/plan.js';
import { oneLine } from '../model/text.js';
import { accept, propose, reviewBrief, UndoneStep } from './agents.js';
import { writeDrafts } from './drafts.js';
import { isCancelled, knownPlan, livePlans, planIds, record } from './journal.js';
import { type Move, nextMove } from './moves.js';
import { isBuilt } from './program.js';

export const MAX_REQUEST_BYTES = 200_000;

export type Step = Move | { to: 'accept' };

export async function requestPlan(runtime: Runtime, request: string): Promise<Plan> {
  const { store } = runtime;
  if (!request.trim() || Buffer.byteLength(request) > MAX_REQUEST_BYTES)
    throw new InputError(`A request needs from 1 to ${MAX_REQUEST_BYTES} bytes of text.`, {
      fix: "For example: relay plan 'Add a --json flag'",
    });
  const { commit: base } = await currentBase(runtime);
  const stem =
    request
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.slice(0, 4)
      .join('-')
      .slice(0, 40) ?? 'plan';
  return store.transaction(() => {
    const taken = new Set(planIds(store));
    let id = stem;
    for (let number = 2; taken.has(id); number += 1) id = `${stem}-${number}`;
    return record(store, id, { type: 'plan_requested', request, base });
  });
}

/** Gives the time at which a delayed plan can go on. */
export async function tendPlans(
  runtime: Runtime,
  signal: AbortSignal,
  halted: () => boolean,
): Promise<number | undefined> {
  const start = Date.now();
  const due = livePlans(runtime.store).filter((plan) => stepOf(runtime, plan));
  for (const { id } of due) await advancePlan(runtime, id, signal, { halted });
  return soonestEnd(
    due.map(({ id }) => delaysOf(knownPlan(runtime.store, id))),
    start,
  );
}

/** Runs the plan's agents until it rests. Each step is journalled, so any process can go on from the last. */
export function advancePlan(
  runtime: Runtime,
  id: string,
  signal: AbortSignal,
  { onStep, halted }: { onStep?: (step: Step) => void; halted?: () => boolean },
): Promise<boolean> {
  const { store } = runtime;
  return underLease(runtime, planSubject(id), async () => {
    while (!signal.aborted && !halted?.()) {
      const plan = knownPlan(store, id);
      const step = stepOf(runtime, plan);
      if (!step || pendingDelay(delaysOf(plan), Date.now())) return;
      onStep?.(step);
      const event = await take(runtime, plan, step, signal).catch((error: unknown): PlanEvent | undefined =>
        signal.aborted ? undefined : setback(runtime, plan, error),
      );
      if (!event) continue;
      store.transaction(() => {
        if (!isCancelled(store, id)) record(store, id, event);
      });
    }
  });
}

function setback({ config }: Runtime, plan: Plan, error: unknown): PlanEvent {
  const delay = delayAfter(error, delaysOf(plan), config.limits);
  const unfinished = error instanceof UndoneStep ? error.unfinished : undefined;
  if (delay) return { type: 'plan_delayed', delay, unfinished };
  return { type: 'plan_stopped', reason: oneLine(explain(error), 2000), unfinished };
}

function stepOf({ store, config }: Runtime, plan: Plan): Step | undefined {
  if (plan.waiting || (plan.phase !== 'planning' && !isBuilt(store, plan))) return undefined;
  const { tries } = plan.budget;
  if (tries > config.limits.interruptions)
    return { to: 'stop', reason: `Relay was interrupted ${tries} times in one step (limits.interruptions).` };
  return plan.phase === 'planning' ? nextMove(plan, config.limits) : { to: 'accept' };
}

async function take(runtime: Runtime, plan: Plan, step: Step, outer: AbortSignal): Promise<PlanEvent | undefined> {
  const { store } = runtime;
  const { id } = plan;
  if (step.to === 'stop') return { type: 'plan_stopped', reason: step.reason };
  if (step.to === 'draft') return void (await writeDrafts(runtime, plan));

  const { runs, budget } = record(store, id, { type: 'plan_running' });
  const account = {
    spent: () => knownPlan(store, id).budget.spent,
    charge: (usage: Usage) => void record(store, id, { type: 'plan_spent', usage }),
  };
  const env = {
    RELAY_PLAN: id,
    RELAY_STEP: step.to === 'review' ? step.look : step.to,
    RELAY_ROUND: String(budget.rounds + 1),
  };
  const withdrawn = (): string | undefined => (isCancelled(store, id) ? `${id} was cancelled.` : undefined);
  return whileWanted(runtime, { subject: planSubject(id), withdrawn }, outer, async (signal) => {
    const errand = await Errand.begin(runtime, { kind: 'plan', name: id, number: runs, account, env, signal });
    if (step.to === 'review') return reviewBrief(runtime, errand, plan, step.look);
    return step.to === 'accept' ? accept(runtime, errand, plan, signal) : propose(runtime, errand, plan);
  });
}
