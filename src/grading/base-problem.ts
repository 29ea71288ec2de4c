import { listFiles } from '../git/diff.js';
import type { TestRun } from '../model/formats.js';
import { causeIn } from '../runners/causes.js';
import type { Cause } from '../runners/runner.js';
import { describeFaults, type Fault, faultsIn } from './faults.js';
import { inventoryOf, type Reader } from './inventory.js';
import { ownerPath, within } from './paths.js';
import { suiteResults } from './results.js';
import { withoutSaved } from './saved-files.js';

/** Why a base cannot build or run its tests. No worker is to blame for it. */
export interface BaseProblem {
  message: string;
  cause?: Cause['kind'];
}

const LOG_BYTES = 64 * 1024;
const MAX_DETAILS = 50;

/**
 * A test that fails is no such problem: it shows that the runner works. Nor is one that cannot load, which may wait for
 * code that is still to be written, unless the output names a fault of the machine or the policy.
 */
export async function baseProblem(reader: Reader, recorded: TestRun): Promise<BaseProblem | undefined> {
  const { policy, repository, read } = reader;
  const run = withoutSaved(recorded);
  const faults = await faultsIn(run, reader);
  const { unloaded } = await inventoryOf(reader, run);
  const grave = faults.filter(({ kind, subject }) => kind !== 'failed' || unloaded.has(subject));
  if (grave.length === 0) return undefined;

  const paths = (await listFiles(repository, run.commit)).filter(within(policy, ['**']));
  const suites = (await suiteResults(run, read)).filter((one) => grave.some(({ log }) => log === one.run.log));
  // An exit status alone cannot tell a failed test from a runner that is broken, unless the shell says so.
  const isOnlyRed = suites.every(({ run: { format, exit_code } }) => format === 'exit-code' && exit_code < 126);
  const files = paths.map((path) => ownerPath(policy, path));
  const cause = causeIn(await outputOf(grave, read), files);
  if (cause && !(suites.length > 0 && isOnlyRed && cause.kind === 'program'))
    return { message: `${cause.message} ${await describeFaults(grave, 3)}`, cause: cause.kind };

  const isRunning = suites.every(
    ({ run: { format, stopped, exit_code, log }, cases, problem }) =>
      !stopped &&
      (format === 'exit-code'
        ? exit_code < 126
        : // A test that crashes the runner cuts its report short.
          problem
          ? cases.length > 0
          : grave.every((fault) => fault.log !== log || fault.kind === 'failed')),
  );
  const isNew = !paths.some(within(policy, policy.tests)) && suites.every((one) => one.run.format !== 'exit-code');
  if ((suites.length > 0 && isRunning) || (isNew && run.drift.length === 0)) return undefined;
  return { message: await describeFaults(grave, 3) };
}

/** What failed tests say, and then the end of each log. */
export async function outputOf(faults: Fault[], read: Reader['read']): Promise<string> {
  const details = faults.slice(0, MAX_DETAILS).flatMap(({ detail }) => detail ?? []);
  const logs = await Promise.all([...new Set(faults.flatMap(({ log }) => log ?? []))].map(read));
  return [...details, ...logs.map((log) => String(log.subarray(-LOG_BYTES)))].join('\n');
}
