import type { TestRun } from '../model/formats.js';
import { cachedRun } from './cache.js';
import { type GradeContext, type JudgeContext, type RunPlan, readerOf } from './context.js';
import { runKey } from './plans.js';
import { runTests } from './run.js';

/** Obtains each run from a sandbox or the cache, once, and lists the runs. */
export function liveJudging(context: GradeContext): JudgeContext & { runs: TestRun[] } {
  const { bench, prepared, spec, earlierProof, signed, mutantsToRun } = context;
  const runs: TestRun[] = [];
  const obtain = async (asked: RunPlan): Promise<TestRun> => {
    const known = runs.find((run) => runKey(run) === runKey(asked));
    if (known) return known;
    const taken = runs.some(({ name }) => name === asked.name);
    const plan = taken ? { ...asked, name: `${asked.name}-${runs.length + 1}` } : asked;
    const run = await (plan.setupFrom || context.fresh ? runTests : cachedRun)(context, plan, spec.checks);
    runs.push(run);
    return run;
  };
  const { repository, policy } = bench;
  const inputs = { earlierProof, signed, mutantsToRun };
  return { repository, policy, base: prepared.base, spec, read: readerOf(context), obtain, runs, ...inputs };
}
