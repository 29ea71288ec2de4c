import { InputError } from '../model/errors.js';
import { type Plan, type PlanEvent, planSubject } from '../model/plan.js';
import { foldPlan } from '../model/plan-state.js';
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
  return store.entries({ type: 'plan_requested' }).map(({ subject }) => idOf(subject));
}

/** It is final, though a step that was under way may still journal what it spent. */
export function isCancelled(store: Store, id: string): boolean {
  return store.last({ subject: planSubject(id), type: 'plan_cancelled' }) !== undefined;
}

/** Those that may yet move by themselves. Finished ones are not read. */
export function livePlans(store: Store): Plan[] {
  return store
    .openSubjects(['plan_requested', 'plan_continued'], ['plan_accepted', 'plan_cancelled', 'plan_filed'])
    .map((subject) => knownPlan(store, idOf(subject)));
}

/** Those whose result was not accepted, and that the owner has not yet continued or cancelled. */
export function rejectedPlans(store: Store): Plan[] {
  return store
    .openSubjects(['plan_accepted'], ['plan_continued', 'plan_cancelled'])
    .filter((subject) => store.last({ subject, type: 'plan_accepted' })?.data.acceptance.verdict === 'fail')
    .map((subject) => knownPlan(store, idOf(subject)));
}

export function record(store: Store, id: string, event: PlanEvent): Plan {
  store.record(planSubject(id), event, noticeOf(id, event));
  return knownPlan(store, id);
}

function noticeOf(id: string, event: PlanEvent): Notice | undefined {
  if (event.type === 'plan_filed')
    return {
      event: 'question',
      about: id,
      message: `It is drafted. Unless a grant covers it, run: relay approve ${id}`,
    };
  if (event.type !== 'plan_accepted' || event.acceptance.verdict !== 'pass') return undefined;
  const message = `The result was accepted. \`relay program show ${id}\` says more.`;
  return { event: 'passed', about: `plan ${id}`, message };
}

function idOf(subject: string): string {
  return subject.slice(planSubject('').length);
}
