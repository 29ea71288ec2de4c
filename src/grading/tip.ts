import type { TestRun } from '../model/formats.js';
import { counted } from '../model/text.js';
import { type RunContext, readerOf } from './context.js';
import { describeFaults, faultsIn } from './faults.js';
import { suitesPlan } from './plans.js';
import { withReruns } from './reruns.js';
import { testResults } from './results.js';
import { runTests } from './run.js';
import { withoutSaved } from './saved-files.js';

/** The policy's suites on `prepared.base`, run afresh. There is no earlier run to compare it with. */
export async function testCommit(context: RunContext): Promise<{ passed: boolean; reason: string; runs: TestRun[] }> {
  const { policy } = context.bench;
  const read = readerOf(context);
  const runs: TestRun[] = [];
  const { run, faults } = await withReruns(policy, suitesPlan('tip', context.prepared.base), async (plan) => {
    const tried = await runTests(context, plan);
    runs.push(tried);
    return { run: tried, faults: await faultsIn(withoutSaved(tried), { policy, read }) };
  });
  if (faults.length > 0) return { passed: false, reason: await describeFaults(faults), runs };
  const passed = (await testResults(run, read)).filter(({ status }) => status === 'passed').length;
  return { passed: true, reason: passed > 0 ? `${counted(passed, 'test')} passed.` : 'Passed by exit status.', runs };
}
