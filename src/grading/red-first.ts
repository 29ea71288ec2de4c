import { slices } from '../host/slices.js';
import type { Baseline, TestRun } from '../model/formats.js';
import type { JudgeContext } from './context.js';
import { checkFaults, type Fault, faultsIn } from './faults.js';
import { add, beyond, inventoryOf, type Tally } from './inventory.js';
import { namedIn } from './naming.js';
import { basePlan, replacedBy, specPlans } from './plans.js';
import { allowingSaves } from './saved-files.js';

/** Whether the spec's own tests and checks fail on the base. It obtains every run that grading will compare with. */
export async function judgeBaseline(context: JudgeContext): Promise<Baseline['proves']> {
  const judging = allowingSaves(context);
  const base = await judging.obtain(await basePlan(judging));
  const { visible, hidden } = await specPlans(judging);
  if (!visible && !hidden) return 'nothing';
  let red = false;
  for (const plan of [visible, hidden])
    if (plan && (await isRed(judging, base, await judging.obtain(plan)))) red = true;
  return red ? 'red' : 'already_green';
}

/** A base that is red for another reason does not make the spec red; where the two cannot be told apart, it counts. */
async function isRed(judging: JudgeContext, base: TestRun, run: TestRun): Promise<boolean> {
  const { policy, read, spec } = judging;
  const { checks = [] } = spec;
  const isFlaky = namedIn(policy.flaky);
  const faultsOf = async (one: TestRun): Promise<Fault[]> =>
    (await faultsIn(one, { policy, read, checks })).filter(
      ({ kind, subject }) => kind !== 'failed' || !isFlaky(subject),
    );
  const faults = await faultsOf(run);
  if (faults.length === 0) return false;
  if (
    !run.with_suites ||
    run.checks.some((check) => checkFaults(check, checks[check.index] ?? { run: '' }).length > 0)
  ) {
    return true;
  }
  const replaced = [
    ...(await replacedBy(judging, 'visible')),
    ...(run.hidden ? await replacedBy(judging, 'hidden') : []),
  ];
  if (replaced.length > 0 || (await beyond(await tally(faults), await tally(await faultsOf(base)))).size > 0)
    return true;
  const [before, after] = await Promise.all([inventoryOf(judging, base), inventoryOf(judging, run)]);
  return !after.whole || (await beyond(after.passed, before.passed)).size === 0;
}

async function tally(faults: Fault[]): Promise<Tally> {
  const counts: Tally = new Map();
  for await (const slice of slices(faults)) for (const { subject } of slice) add(counts, subject);
  return counts;
}
