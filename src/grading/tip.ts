import type { TestRun } from '../model/formats.js';
import { counted } from '../model/text.js';
import type { Prepared } from '../workspace/prepare.js';
import { type RunContext, readerOf } from './context.js';
import { describeFaults, exitFaults, faultsIn } from './faults.js';
import { suitesPlan } from './plans.js';
import { withReruns } from './reruns.js';
import { testResults } from './results.js';
import { runTests } from './run.js';
import { withoutSaved } from './saved-files.js';

/**
 * The policy's suites on `prepared.base`, run afresh. A linter that fails counts only if it passes on each `earlier`
 * commit. Those are prepared and run only then.
 */
export async function testCommit(
  context: RunContext,
  earlier: (() => Promise<Prepared>)[] = [],
): Promise<{ passed: boolean; reason: string; runs: TestRun[] }> {
  const { policy } = context.bench;
  const read = readerOf(context);
  const runs: TestRun[] = [];
  const { run, faults } = await withReruns(policy, suitesPlan('tip', context.prepared.base), async (plan) => {
    const tried = await runTests(context, plan);
    runs.push(tried);
    return { run: tried, faults: await faultsIn(withoutSaved(tried), { policy, read }) };
  });
  if (faults.length > 0) return { passed: false, reason: await describeFaults(faults), runs };
  let broken =
    earlier.length > 0 ? run.suites.filter((suite, at) => policy.suites[at]?.lint && suite.exit_code !== 0) : [];
  for (const [index, prepare] of earlier.entries()) {
    if (broken.length === 0) break;
    const prepared = await prepare();
    const before = await runTests({ ...context, prepared }, suitesPlan(`before-${index + 1}`, prepared.base));
    runs.push(before);
    broken = broken.filter(({ name }) => before.suites.some((suite) => suite.name === name && suite.exit_code === 0));
  }
  if (broken.length > 0) return { passed: false, reason: await describeFaults(broken.flatMap(exitFaults)), runs };
  const passed = (await testResults(run, read)).filter(({ status }) => status === 'passed').length;
  return { passed: true, reason: passed > 0 ? `${counted(passed, 'test')} passed.` : 'Passed by exit status.', runs };
}
