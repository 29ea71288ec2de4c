import { checkFaults } from '../grading/faults.js';
import { suiteResults } from '../grading/results.js';
import type { Spec, TestRun } from '../model/formats.js';
import type { ReadEvidence } from './sealed-folder.js';

const MOST = 50;
const MAX_OUTPUT = 4000;

/** Why one test or check failed. It is for the owner alone, since it gives away what a check expects. */
export interface Failure {
  name: string;
  /** The report or the output that it was read from. */
  file: string;
  /** The runner's message and stack, or how a check ended. */
  message: string;
  expected?: string;
  actual?: string;
}

/** The first of a run's. A runner that writes a report may print nothing, so the log alone would not tell. */
export async function failuresIn(run: TestRun, spec: Spec, read: ReadEvidence): Promise<Failure[]> {
  const failures: Failure[] = [];
  for (const check of run.checks) {
    const asked = spec.checks?.[check.index];
    const [fault] = asked ? checkFaults(check, asked) : [];
    if (!fault) continue;
    const actual = String((await read(check.stdout)).subarray(-MAX_OUTPUT));
    const name = `check ${check.index + 1}: ${asked?.run}`;
    failures.push({ name, file: check.stdout, message: fault.subject, expected: asked?.stdout, actual });
  }
  for (const { run: suite, cases } of await suiteResults(run, read)) {
    for (const { id, status, detail = '' } of cases) {
      if (failures.length >= MOST) break;
      if (status === 'failed') failures.push({ name: id, file: suite.reports[0] ?? suite.log, message: detail });
    }
  }
  return failures;
}

/** What a check printed is quoted, so that a space or a line end that differs can be seen. */
export function describeFailure({ name, message, expected, actual }: Failure): string {
  const outputs =
    expected === undefined ? [] : [`Expected: ${JSON.stringify(expected)}`, `Actual:   ${JSON.stringify(actual)}`];
  return [`Failed: ${name}`, ...[message, ...outputs].filter(Boolean).map((text) => text.replace(/^/gm, '  '))].join(
    '\n',
  );
}
