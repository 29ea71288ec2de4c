import { printedAsExpected } from '../grading/faults.js';
import { testResults } from '../grading/results.js';
import type { CommandRun, Spec, TestRun } from '../model/formats.js';
import type { ReadEvidence } from './sealed-folder.js';

export interface Observation {
  id: string;
  status: 'passed' | 'failed' | 'skipped';
  /** False for a setup, a build or a suite's exit status. */
  isTest: boolean;
}

/** Everything in a run that can pass or fail, read from its raw reports. */
export async function observationsOf(run: TestRun, spec: Spec, read: ReadEvidence): Promise<Observation[]> {
  const seen = (id: string, passed: boolean, isTest = false): Observation => ({
    id,
    status: passed ? 'passed' : 'failed',
    isTest,
  });
  const succeeded = ({ exit_code, stopped }: CommandRun): boolean => exit_code === 0 && !stopped;
  return [
    ...(run.setup_failure ? [seen('(setup)', false)] : []),
    ...(run.build ? [seen('(build)', succeeded(run.build))] : []),
    ...(await testResults(run, read)).map(({ id, status }) => ({ id, status, isTest: true })),
    ...run.suites.map((suite) => seen(`(exit status of the suite ${suite.name})`, succeeded(suite))),
    ...run.checks.map((check) => {
      const asked = spec.checks?.[check.index];
      const printed = !asked || printedAsExpected(check, asked);
      return seen(`check ${check.index + 1}: ${asked?.run}`, succeeded(check) && printed, true);
    }),
  ];
}
