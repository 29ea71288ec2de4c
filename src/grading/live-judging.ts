import type { TestRun } from '../model/formats.js';
import { cachedRun } from './cache.js';
import { type GradeContext, type JudgeContext, type RunPlan, readerOf } from './context.js';
import { runKey } from './plans.js';
import { runTests } from './run.js';
import { coresOf, SideBySide } from './side-by-side.js';

/** Judges with runs from a sandbox or the cache, each obtained once. `known` runs are used, and are not listed again. */
export async function judgeLive<T>(
  context: GradeContext,
  known: TestRun[],
  judge: (judging: JudgeContext) => Promise<T>,
): Promise<{ result: T; runs: TestRun[] }> {
  const { bench, prepared, spec, earlierProof, signed, mutantsToRun } = context;
  const runs: TestRun[] = [];
  const find = (plan: RunPlan): TestRun | undefined => [...known, ...runs].find((run) => runKey(run) === runKey(plan));
  const isTaken = (plan: RunPlan): boolean => runs.some(({ name }) => name === plan.name);
  // A cluster's room is not this machine's, and its quota may allow an attempt one pod.
  const isRemote = (await bench.driver.facts()).driver === 'kubernetes';
  const sideBySide = new SideBySide(
    {
      run(plan, stop): Promise<TestRun> {
        const stoppable = { ...context, signal: AbortSignal.any([context.signal, stop]) };
        return (plan.setupFrom || context.fresh ? runTests : cachedRun)(stoppable, plan, spec.checks);
      },
      discard: (name) => context.evidence.within(name).clear(),
    },
    isRemote ? Number.POSITIVE_INFINITY : Math.max(1, ...known.map(coresOf)),
  );
  const obtain = async (plan: RunPlan): Promise<TestRun> => {
    const found = find(plan);
    if (found) return found;
    const run = await sideBySide.take(isTaken(plan) ? { ...plan, name: `${plan.name}-${runs.length + 1}` } : plan);
    runs.push(run);
    return run;
  };
  const expect = (plans: RunPlan[]): void => sideBySide.expect(plans.filter((plan) => !find(plan) && !isTaken(plan)));
  const { repository, policy } = bench;
  const inputs = { repository, policy, base: prepared.base, spec, earlierProof, signed, mutantsToRun };
  try {
    return { result: await judge({ ...inputs, read: readerOf(context), obtain, expect }), runs };
  } finally {
    await sideBySide.close();
  }
}
