import { treeOf } from '../../git/objects.js';
import type { TestChanges } from '../../model/formats.js';
import { startingCommit } from '../candidate.js';
import type { JudgeContext, RunPlan } from '../context.js';
import { pathRules } from '../paths.js';
import { basePlan, hiddenPlan, specPlans } from '../plans.js';
import { type Green, onBaseCode, variantPlan } from './variant.js';

/** The same tests, without the change and with it. */
export interface Comparison {
  red: RunPlan;
  green: Green;
  /** Whether the worker had no hand in these tests. */
  byOwner: boolean;
  /** Set where it is there to try the tests that the worker added or edited. */
  ofWorkersTests?: true;
}

/** The owner's tests first, since the baseline has run them; then the worker's; then what is hidden. */
export async function comparisonsFor(
  judging: JudgeContext,
  greens: Green[],
  tests: TestChanges,
): Promise<Comparison[]> {
  const { repository, policy, spec } = judging;
  const visible = greens.filter(({ plan }) => !plan.hidden);
  const [restored, candidate] = [visible[0], visible.at(-1)] as [Green, Green];
  const redPlan = async (green: Green, name: string): Promise<RunPlan> => {
    const commit = await onBaseCode(judging, green.plan.commit);
    return { ...variantPlan(green, name, 'red', commit), setupFrom: commit };
  };

  const byOwner = !Object.values(tests).flat().some(pathRules(policy, spec).mayChange);
  const plans = await specPlans(judging);
  const baseline = [
    ...(plans.visible?.with_suites ? [] : [await basePlan(judging)]),
    ...(plans.visible ? [plans.visible] : []),
  ];
  const installed = byOwner ? baseline : [await redPlan(restored, 'red-restored')];
  const comparisons = installed.map((red): Comparison => ({ red, green: restored, byOwner }));

  const own = await redPlan(candidate, 'red');
  const compared = byOwner ? await startingCommit(repository, judging) : (installed[0] as RunPlan).commit;
  if ((await treeOf(repository, own.commit)) !== (await treeOf(repository, compared))) {
    comparisons.push({ red: { ...own, with_checks: [] }, green: candidate, byOwner: false, ofWorkersTests: true });
  }
  const green = greens.find(({ plan }) => plan.hidden);
  const red = byOwner ? plans.hidden : await hiddenPlan(judging, installed[0] as RunPlan);
  return green && red ? [...comparisons, { red, green, byOwner: true }] : comparisons;
}
