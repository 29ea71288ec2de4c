import { commitTree, entriesAt } from '../git/objects.js';
import { startingCommit, withTests } from './candidate.js';
import type { JudgeContext, RunPlan } from './context.js';
import { checksOf, pathRules, testsOf } from './paths.js';
import { baseWithout } from './restore.js';

/** Equal for a plan and the run that it gives. */
export function runKey({ commit, hidden, rerun, with_suites, with_checks }: RunPlan): string {
  return JSON.stringify([commit, hidden, rerun, with_suites, with_checks]);
}

export function suitesPlan(name: string, commit: string): RunPlan {
  return { name, commit, hidden: false, rerun: 0, with_suites: true, with_checks: [] };
}

/** The base's own tests: without those that the spec replaces, or that `may_change` has given up. */
export async function basePlan(judging: JudgeContext, givenUp: string[] = []): Promise<RunPlan> {
  const { holdsTests } = pathRules(judging.policy, judging.spec);
  const without = [...(await replacedBy(judging, 'visible')), ...givenUp.filter((path) => !holdsTests(path))];
  return suitesPlan(
    givenUp.length > 0 ? 'base-trimmed' : 'base',
    await baseWithout(judging, without, givenUp.filter(holdsTests)),
  );
}

/** The base with the spec's visible tests and checks, where it has any. */
export async function specPlans(judging: JudgeContext): Promise<{ visible?: RunPlan; hidden?: RunPlan }> {
  const { repository, spec, policy } = judging;
  const commit = await startingCommit(repository, judging);
  const [with_suites, with_checks] = [testsOf(policy, spec, 'visible').length > 0, checksOf(spec, 'visible')];
  const visible = { ...suitesPlan('spec', commit), with_suites, with_checks };
  return { ...((with_suites || with_checks.length > 0) && { visible }), hidden: await hiddenPlan(judging, visible) };
}

/** The run that adds what is hidden to a visible one, where the spec hides anything. */
export async function hiddenPlan(judging: JudgeContext, visible: RunPlan): Promise<RunPlan | undefined> {
  const { repository, base, spec, policy } = judging;
  const [tests, with_checks] = [testsOf(policy, spec, 'hidden'), checksOf(spec, 'hidden')];
  if (tests.length === 0 && with_checks.length === 0) return undefined;
  const plan = { ...visible, name: `${visible.name}-hidden`, hidden: true, with_suites: tests.length > 0, with_checks };
  if (tests.length === 0) return plan;
  const tree = await withTests(repository, base, visible.commit, tests);
  return { ...plan, commit: await commitTree(repository, { tree, parents: [base], message: 'Add the hidden tests' }) };
}

/** The files of the base that the spec's tests overwrite. */
export async function replacedBy(
  { repository, base, spec, policy }: JudgeContext,
  kind: 'visible' | 'hidden',
): Promise<string[]> {
  const paths = testsOf(policy, spec, kind).map(({ path }) => path);
  return paths.length === 0 ? [] : [...(await entriesAt(repository, base, paths)).keys()];
}
