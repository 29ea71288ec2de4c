import type { Policy, TestRun } from '../model/formats.js';
import type { RunPlan } from './context.js';
import type { Fault } from './faults.js';
import { groupsOf, namedIn } from './naming.js';

export interface Judged {
  run: TestRun;
  faults: Fault[];
}

/**
 * Tries again in a fresh sandbox while only flaky tests fail. Each of them must pass in some try; any other fault, in
 * any try, stands.
 */
export async function withReruns(
  { flaky, flaky_reruns }: Policy,
  plan: RunPlan,
  judge: (plan: RunPlan) => Promise<Judged>,
): Promise<Judged> {
  const isFlaky = namedIn(flaky);
  let last = await judge(plan);
  for (let rerun = 1; rerun <= flaky_reruns && last.faults.length > 0; rerun += 1) {
    if (!last.faults.every(flakesAmong(last.faults, isFlaky))) break;
    const failing = new Set(last.faults.map(({ subject }) => subject));
    const { run, faults } = await judge({ ...plan, name: `${plan.name}-rerun-${rerun}`, rerun });
    const isFlake = flakesAmong(faults, isFlaky);
    last = { run, faults: faults.filter((fault) => !isFlake(fault) || failing.has(fault.subject)) };
  }
  return last;
}

/** A flaky test that fails early never starts its subtests, which are then missing. */
function flakesAmong(faults: Fault[], isFlaky: (id: string) => boolean): (fault: Fault) => boolean {
  const failed = new Set(faults.flatMap(({ kind, subject }) => (kind === 'failed' && isFlaky(subject) ? subject : [])));
  return ({ kind, subject }) =>
    kind === 'failed'
      ? failed.has(subject)
      : kind === 'missing' && groupsOf(subject).some((group) => failed.has(group));
}
