import type { TestChanges } from '../model/formats.js';
import type { JudgeContext, RunPlan } from './context.js';
import {
  type Expectation,
  hiddenExpectation,
  lossFaults,
  NO_EXPECTATION,
  testsIn,
  visibleExpectation,
  without,
} from './expectation.js';
import { faultsIn } from './faults.js';
import { inventoryOf } from './inventory.js';
import { namedIn } from './naming.js';
import { checksOf, pathRules } from './paths.js';
import { hiddenPlan, suitesPlan } from './plans.js';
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
  const expected = await visibleExpectation(judging);

  const shown: { plan: RunPlan; judged: Judged }[] = [];
  for (const commit of commits) {
    const name = commit === candidate ? 'candidate' : 'restored';
    const plan = { ...suitesPlan(name, commit), with_checks: checksOf(spec, 'visible'), setupFrom: commit };
    // A worker may add a test that is skipped here.
    const wanted = commit === restored ? expected : { ...expected, maySkip: undefined };
    const judged = await judgeRun(judging, plan, wanted, givenUp);
    if (judged.faults.length > 0) return { decisive: judged, restored: commit !== candidate, passed: [] };
    shown.push({ plan, judged });
  }
  const passed = [...shown];
  for (const { plan, judged } of shown) {
    const hidden = await hiddenPlan(judging, plan);
    if (!hidden) break;
    const wanted = hidden.with_suites
      ? await hiddenExpectation(judging, await inventoryOf(judging, judged.run))
      : NO_EXPECTATION;
    const decisive = await judgeRun(judging, hidden, wanted, givenUp);
    if (decisive.faults.length > 0) return { decisive, restored: plan.commit !== candidate, passed: [] };
    passed.push({ plan: hidden, judged: decisive });
  }
  return { decisive: shown.find(({ plan }) => plan.commit === candidate)?.judged as Judged, restored: false, passed };
}

function judgeRun(judging: JudgeContext, first: RunPlan, expected: Expectation, givenUp: string[]): Promise<Judged> {
  const { policy, read, spec } = judging;
  const isKnown = namedIn(policy.known_failing);
  return withReruns(policy, first, async (plan) => {
    const run = await judging.obtain(plan);
    const faults = await faultsIn(run, { policy, read, checks: spec.checks });
    if (run.suites.length === 0 || run.drift.length > 0) return { run, faults };
    const found = await inventoryOf(judging, run);
    let lost = await lossFaults(expected, found, isKnown);
    if (lost.length > 0 && givenUp.length > 0) {
      lost = await lossFaults(await without(expected, await testsIn(judging, givenUp)), found, isKnown);
    }
    return { run, faults: [...faults, ...lost] };
  });
}
