import type { TestRun } from '../model/formats.js';
import { shellQuote } from '../model/text.js';
import type { RunContext } from './context.js';
import { suitesPlan } from './plans.js';
import { runTests } from './run.js';

/** Runs an agent's command as a check is run: on a commit, after its build, in a fresh sandbox with no way out. */
export function runCommand(
  context: RunContext,
  { name, commit, command, limitMs }: { name: string; commit: string; command: string; limitMs: number },
): Promise<TestRun> {
  const plan = { ...suitesPlan(name, commit), with_suites: false, with_checks: [0], setupFrom: commit, limitMs };
  // A syntax error gets the status of a command that cannot be started, and not that of one which fails.
  const run = `sh -n -c -- ${shellQuote(command)} || exit 126\nexec sh -c -- ${shellQuote(command)}`;
  return runTests(context, plan, [{ run }]);
}
