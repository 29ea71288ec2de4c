import type { Policy, TestRun } from '../model/formats.js';
import type { RunPlan } from './context.js';
import type { Fault } from './faults.js';
import { namedIn } from './results.js';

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
  const isFlake = ({ kind, subject }: Fault): boolean => kind === 'failed' && isFlaky(subject);
  let last = await judge(plan);
  for (let rerun = 1; rerun <= flaky_reruns && last.faults.length > 0 && last.faults.every(isFlake); rerun += 1) {
    const failing = new Set(last.faults.map(({ subject }) => subject));
    const { run, faults } = await judge({ ...plan, name: `${plan.name}-rerun-${rerun}`, rerun });
    last = { run, faults: faults.filter((fault) => !isFlake(fault) || failing.has(fault.subject)) };
  }
  return last;
}
