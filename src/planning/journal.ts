import { InputError } from '../model/errors.js';
import { foldPlan, type Plan, type PlanEvent, planSubject } from '../model/plan.js';
import type { Notice } from '../store/outbox.js';
import type { Store } from '../store/store.js';

export function findPlan(store: Store, id: string): Plan | undefined {
  return foldPlan(id, store.entries({ subject: planSubject(id) }));
}

export function knownPlan(store: Store, id: string): Plan {
  const plan = findPlan(store, id);
  if (!plan) throw new InputError(`There is no plan ${id}.`, { fix: '`relay program list` lists them.' });
  return plan;
}

export function planIds(store: Store): string[] {
  return store.entries({ type: 'plan_requested' }).map(({ subject }) => subject.slice(planSubject('').length));
}

/** It is final, though a step that was under way may still journal what it spent. */
export function isCancelled(store: Store, id: string): boolean {
  return store.last({ subject: planSubject(id), type: 'plan_cancelled' }) !== undefined;
}

/** Those that may yet move by themselves. Finished ones are not folded, so they cost little. */
export function livePlans(store: Store): Plan[] {
  const isLive = (id: string): boolean =>
    store.last({ subject: planSubject(id) })?.type !== 'plan_accepted' && !isCancelled(store, id);
  return planIds(store)
    .filter(isLive)
    .map((id) => knownPlan(store, id));
}

export function record(store: Store, id: string, event: PlanEvent): Plan {
  const { type, ...data } = event;
  store.append(planSubject(id), type, data, noticeOf(id, event));
  return knownPlan(store, id);
}

function noticeOf(id: string, event: PlanEvent): Notice | undefined {
  const about = `plan ${id}`;
  const next = `\`relay program show ${id}\` says more.`;
  if (event.type === 'plan_stopped') return { event: 'blocked', about, message: `${event.reason} ${next}` };
  if (event.type === 'plan_checkpoint') return { event: 'question', about, message: `${event.reason} ${next}` };
  if (event.type === 'plan_drafted')
    return { event: 'question', about, message: `Its drafts wait for you in ${event.folder}. ${next}` };
  if (event.type !== 'plan_accepted') return undefined;
  const passed = event.acceptance.verdict === 'pass';
  return {
    event: passed ? 'passed' : 'failed',
    about,
    message: `The result was ${passed ? 'accepted' : 'not accepted'}. ${next}`,
  };
}
