import type { TestRun } from '../model/formats.js';
import type { JudgeContext, RunPlan } from './context.js';
import { hasRules } from './paths.js';
import { basePlan, specPlans } from './plans.js';

const views = new WeakMap<TestRun, TestRun>();

/** The tracked files that a run's tests wrote. A build that writes any ends the run before them. */
export function savedBy({ drift, suites, checks }: TestRun): string[] {
  return suites.length + checks.length > 0 ? drift : [];
}

export function withoutSaved(run: TestRun, saved: string[] = savedBy(run)): TestRun {
  const own = new Set(saved);
  return { ...run, drift: run.drift.filter((path) => !own.has(path)) };
}

/** Gives runs whose drift leaves out the files that the owner's tests also write on the base. The record keeps them. */
export function allowingSaves(judging: JudgeContext): JudgeContext {
  if (!hasRules(judging.policy, 2)) return judging;
  const obtain = async (plan: RunPlan): Promise<TestRun> => {
    const run = await judging.obtain(plan);
    if (savedBy(run).length === 0) return run;
    const { visible, hidden } = await specPlans(judging);
    const saved: string[][] = [];
    for (const one of [await basePlan(judging), visible, plan.hidden && hidden])
      if (one) saved.push(savedBy(await judging.obtain(one)));
    // Reports are parsed once for each object.
    const view = views.get(run) ?? withoutSaved(run, saved.flat());
    views.set(run, view);
    return view;
  };
  return { ...judging, obtain };
}
