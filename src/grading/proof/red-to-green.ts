import { flatMapInSlices } from '../../host/slices.js';
import type { ProvingTest, TestRun } from '../../model/formats.js';
import type { JudgeContext, RunPlan } from '../context.js';
import { groupsHolding, namedIn } from '../naming.js';
import { testsOf } from '../paths.js';
import { basePlan, specPlans } from '../plans.js';
import type { Comparison } from './comparisons.js';
import { editedTests } from './test-names.js';
import { checkId, suiteId, type Verdicts, verdictsOf } from './variant.js';

/** Tests that failed under a name which no other run has are paired with this many. */
const MAX_RENAMED = 100;

/** What fails in the comparison's red run and passes in its green one, going by one run of each. */
export async function redToGreen(judging: JudgeContext, comparison: Comparison): Promise<ProvingTest[]> {
  const { red, green, byOwner } = comparison;
  const base = await verdictsOf(judging, await judging.obtain(await basePlan(judging)));
  const { visible } = await specPlans(judging);
  const withSpec = visible ? await verdictsOf(judging, await judging.obtain(visible)) : base;
  const checks = new Set(judging.spec.checks?.map(({ run }, index) => checkId(index, run)));
  const owner = testsOf(judging.policy, judging.spec, 'visible').length > 0 ? 'spec' : 'base';
  const authorOf = (id: string): ProvingTest['author'] => {
    if (red.hidden || checks.has(id)) return 'spec';
    if (!byOwner && !withSpec.failed.has(id) && !base.failed.has(id)) return 'worker';
    return base.failed.has(id) ? 'base' : owner;
  };
  const isFlaky = namedIn(judging.policy.flaky);
  const reds = await redsIn(judging, await judging.obtain(red), green.run, base);
  return flatMapInSlices(reds, ([id, kind]): ProvingTest[] =>
    isFlaky(id) ? [] : [{ id, author: authorOf(id), red: kind, ...(red.hidden && { hidden: true }) }],
  );
}

/** How often the runs of a comparison are made again, without the change and with it. */
export interface Repeats {
  reds: number;
  greens: number;
}

export function redAgain(red: RunPlan, rerun: number): RunPlan {
  return { ...red, name: `${red.name}-again-${rerun}`, purpose: 'red', rerun };
}

/** Those of `tests` that do the same again. */
export async function repeatable(
  judging: JudgeContext,
  { red, green }: Comparison,
  tests: ProvingTest[],
  repeats: Repeats,
): Promise<ProvingTest[]> {
  if (tests.length === 0) return tests;
  // Each run that hangs costs its whole time limit, and has failed already by a wide margin.
  const allHang = (some: ProvingTest[]): boolean => some.every((test) => test.red === 'timeout');
  const reds = Array.from({ length: allHang(tests) ? 1 : repeats.reds }, (_, index) => redAgain(red, index + 1));
  const greens = Array.from(
    { length: repeats.greens },
    (_, index): RunPlan => ({
      ...green.plan,
      name: `${green.plan.name}-again${index > 0 ? `-${index + 1}` : ''}`,
      purpose: 'green',
      rerun: green.run.rerun + index + 1,
    }),
  );
  judging.expect?.([...reds, ...greens]);

  const base = await verdictsOf(judging, await judging.obtain(await basePlan(judging)));
  let kept = tests;
  for (const plan of reds) {
    if (kept.length === 0 || (plan.rerun > 1 && allHang(kept))) break;
    const again = await redsIn(judging, await judging.obtain(plan), green.run, base);
    kept = await flatMapInSlices(kept, (test) => (again.has(test.id) ? [test] : []));
  }
  for (const plan of greens) {
    if (kept.length === 0) break;
    const [before, after] = [
      await verdictsOf(judging, green.run),
      await verdictsOf(judging, await judging.obtain(plan)),
    ];
    const lost = await redsBetween(after, before);
    const brokeDown = [...after.broken].some((id) => !before.broken.has(id));
    kept = await flatMapInSlices(kept, (test) =>
      lost.has(test.id) || (brokeDown && !after.passed.has(test.id)) ? [] : [test],
    );
  }
  return kept;
}

/** By the ids that they have in the green run. */
async function redsIn(
  judging: JudgeContext,
  run: TestRun,
  greenRun: TestRun,
  base: Verdicts,
): Promise<Map<string, ProvingTest['red']>> {
  const [red, green] = [await verdictsOf(judging, run), await verdictsOf(judging, greenRun)];
  const reds = await redsBetween(red, green);
  if (run.setup_failure) return reds;
  const checks = new Map(judging.spec.checks?.map((check, index) => [checkId(index, check.run), index]));
  const wasAsked = (id: string): boolean =>
    checks.has(id) ? run.with_checks.includes(checks.get(id) as number) : run.with_suites;
  const asked = (await onlyIn(green, red)).filter(wasAsked);
  const fresh = await flatMapInSlices(asked, (id) => (base.passed.has(id) ? [] : [id]));
  const isBroken = [...red.broken].some((id) => !green.broken.has(id) && !reds.has(id));
  if (!isBroken) return reds;
  const suite = greenRun.suites.slice(0, 1).map(({ name }) => suiteId(name));
  // In a language that is compiled, one new call in a test keeps all its neighbours from running.
  const unrun = fresh.length > 0 ? fresh : run.timed_out ? suite : await editedTests(judging, greenRun.commit, asked);
  for (const id of unrun) if (!reds.has(id)) reds.set(id, run.timed_out ? 'timeout' : 'load');
  return reds;
}

/** What failed in one run and passes in the other. */
async function redsBetween(red: Verdicts, green: Verdicts): Promise<Map<string, ProvingTest['red']>> {
  const mended = await flatMapInSlices(red.failed, (id) => (green.failed.has(id) ? [] : [id]));
  const gone = await flatMapInSlices(mended, (id) => (green.passed.has(id) || red.broken.has(id) ? [] : [id]));
  // A test that fails before it starts its subtests is reported as their group once it gets that far.
  const groups = await groupsHolding(new Map(gone.map((id) => [id, true])), green.passed);
  const renamed = gone.filter((id) => !groups.has(id)).slice(0, MAX_RENAMED);
  const newNames = renamed.length === 0 ? [] : await onlyIn(green, red);
  const ids = [
    ...(await flatMapInSlices(mended, (id) => (green.passed.has(id) || groups.has(id) ? [id] : []))),
    ...renamed.flatMap((old) => newNames.slice(0, 10 * MAX_RENAMED).find((id) => differInOneWord(old, id)) ?? []),
  ];
  return new Map(ids.map((id) => [id, green.bare.has(id) ? 'exit_status' : 'failure']));
}

/** What passes in one run, and did not run in the other, though a namesake may have. */
function onlyIn(green: Verdicts, red: Verdicts): Promise<string[]> {
  const ran = (id: string): boolean =>
    red.failed.has(id) || (red.passed.has(id) && (red.ran.get(id) ?? 0) >= (green.ran.get(id) ?? 0));
  return flatMapInSlices(green.passed, (id) => (ran(id) ? [] : [id]));
}

/** As two runs of a test whose name holds the time, a random string, or a value that the change corrects. */
function differInOneWord(a: string, b: string): boolean {
  const [ours, theirs] = [a.split(' '), b.split(' ')];
  return ours.length === theirs.length && ours.filter((word, index) => word !== theirs[index]).length === 1;
}
