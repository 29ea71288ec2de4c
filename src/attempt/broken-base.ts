import { baseProblem } from '../grading/base-problem.js';
import { benchOf } from '../jobs/runtime.js';
import type { AttemptEnding } from '../model/attempt-ending.js';
import { sha256 } from '../model/digest.js';
import type { Baseline } from '../model/formats.js';
import { type Attempt, recordOf } from './context.js';

/** Ends an attempt before its worker starts, where the base cannot run its tests. The owner is told once. */
export async function brokenBaseEnding(
  attempt: Attempt,
  { runs: [run] }: Baseline,
): Promise<AttemptEnding | undefined> {
  const { runtime, launch, spec, evidence } = attempt;
  const bench = benchOf(runtime);
  const problem = run && (await baseProblem({ ...bench, read: (path) => evidence.read(path) }, run));
  if (!problem) return undefined;
  // A spec that replaces tests has the base run without them, and one that may change a manifest can add a package.
  if (problem.cause ? problem.cause === 'package' && spec.may_change?.length : run.commit !== launch.base)
    return undefined;
  const broken_base = sha256(JSON.stringify([launch.base, bench.policy, launch.sandbox]));
  if (recordOf(attempt).broken_base === broken_base) return undefined;
  const reason = `The base cannot run its tests, so no worker was started. ${problem.message}`;
  return { outcome: 'blocked', reason, broken_base, resume: launch.seed };
}
