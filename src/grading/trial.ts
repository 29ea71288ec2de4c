import type { TestChanges } from '../model/formats.js';
import type { JudgeContext, RunPlan } from './context.js';
import { hiddenExpectation, NO_EXPECTATION, visibleExpectation } from './expectation.js';
import { faultsIn, lintFaults } from './faults.js';
import { lostTests, type Wanted } from './lost-tests.js';
import { checksOf, pathRules } from './paths.js';
import { basePlan, hiddenPlan, specPlans, suitesPlan } from './plans.js';
import { type Judged, withReruns } from './reruns.js';
import { restoreTests } from './restore.js';

export interface Trial {
  /** The first run that has faults, or else the candidate's own visible one. */
  decisive: Judged;
  /** Whether it was of the tree with the installed tests restored, where that differs from the candidate. */
  restored: boolean;
  /** Where all passed: each run with its plan, the restored tree's before the candidate's, and hidden ones last. */
  passed: { plan: RunPlan; judged: Judged }[];
}

/** `lint` is set for the tree that is delivered. */
type Demand = Wanted & { lint?: boolean };

/** Runs both trees, visible tests before hidden ones, and stops at the first fault. */
export async function tryCandidate(
  judging: JudgeContext,
  candidate: string,
  changes: TestChanges,
  first: 'restored' | 'candidate' = 'restored',
): Promise<Trial> {
  const { repository, base, spec, policy } = judging;
  const rules = pathRules(policy, spec);
  const restored = await restoreTests(repository, { base, candidate, rules });
  const givenUp = [...changes.changed, ...changes.removed, ...changes.inline].filter(rules.mayChange).sort();
  const commits = new Set(first === 'restored' ? [restored, candidate] : [candidate, restored]);
  const planOf = (commit: string): RunPlan => ({
    ...suitesPlan(commit === candidate ? 'candidate' : 'restored', commit),
    with_checks: checksOf(spec, 'visible'),
    setupFrom: commit,
  });
  const onBase = await specPlans(judging);
  const withSuites = (...plans: (RunPlan | undefined)[]): RunPlan[] =>
    plans.flatMap((one) => (one?.with_suites ? one : []));

  const visible = [...commits].map(planOf);
  const hiddenPlans = await Promise.all(visible.map((plan) => hiddenPlan(judging, plan)));
  judging.expect?.([...visible, ...hiddenPlans.filter((plan) => plan !== undefined)]);

  const shown: { plan: RunPlan; judged: Judged }[] = [];
  for (const commit of commits) {
    const plan = planOf(commit);
    const judged = await judgeRun(judging, plan, {
      // A worker may add a test that is skipped here.
      expect: async (rename) => ({
        ...(await visibleExpectation(judging, rename)),
        ...(commit !== restored && { maySkip: undefined }),
      }),
      baseline: withSuites(await basePlan(judging), onBase.visible),
      restored: commit === restored ? undefined : planOf(restored),
      givenUp,
      lint: commit === candidate,
    });
    if (judged.faults.length > 0) return { decisive: judged, restored: commit !== candidate, passed: [] };
    shown.push({ plan, judged });
  }
  if (first === 'candidate') shown.reverse();
  const passed = [...shown];
  for (const { plan, judged } of shown) {
    const hidden = await hiddenPlan(judging, plan);
    if (!hidden) break;
    const green = { ...plan, rerun: judged.run.rerun };
    const decisive = await judgeRun(judging, hidden, {
      expect: async (rename) => (hidden.with_suites ? hiddenExpectation(judging, green, rename) : NO_EXPECTATION),
      baseline: withSuites(onBase.hidden),
      shown: green,
      givenUp,
    });
    if (decisive.faults.length > 0) return { decisive, restored: plan.commit !== candidate, passed: [] };
    passed.push({ plan: hidden, judged: decisive });
  }
  return { decisive: shown.find(({ plan }) => plan.commit === candidate)?.judged as Judged, restored: false, passed };
}

function judgeRun(judging: JudgeContext, first: RunPlan, demand: Demand): Promise<Judged> {
  const { policy, read, spec } = judging;
  return withReruns(policy, first, async (plan) => {
    const run = await judging.obtain(plan);
    const faults = await faultsIn(run, { policy, read, checks: spec.checks });
    if (run.suites.length === 0 || run.drift.length > 0) return { run, faults };
    const lint = demand.lint ? lintFaults(policy, run, await judging.obtain(await basePlan(judging))) : [];
    return { run, faults: faults.concat(await lostTests(judging, run, demand), lint) };
  });
}
