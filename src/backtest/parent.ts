import type { LogStream } from '../evidence/folder.js';
import { baseProblem } from '../grading/base-problem.js';
import { takeBaseline } from '../grading/baseline.js';
import { type GradeContext, readerOf } from '../grading/context.js';
import { describeFaults, faultsIn } from '../grading/faults.js';
import { inventoryOf } from '../grading/inventory.js';
import { withoutSaved } from '../grading/saved-files.js';
import { explain, Refusal } from '../model/errors.js';
import type { Baseline, TestRun } from '../model/formats.js';
import { prepareBase } from '../workspace/prepare.js';
import { SetupFailure } from '../workspace/setup.js';

/** What grading needs, before there is a prepared base. */
export type Place = Omit<GradeContext, 'prepared'>;

export interface RunnableParent {
  context: GradeContext;
  baseline: Baseline;
  /** One plain run of the parent's tests. */
  run: TestRun;
  /** The tests that fail there, and that the policy does not list as known. */
  failing: string[];
}

export type Parent = { setupMs: number } & (RunnableParent | { problem: string });

/** Installs a commit's parent and runs its tests, as an attempt does before it starts a worker. */
export async function runParent(place: Place, parent: string, limitMs: number): Promise<Parent> {
  const limit = AbortSignal.timeout(limitMs);
  const signal = AbortSignal.any([place.signal, limit]);
  const started = performance.now();
  const elapsed = (): number => Math.round(performance.now() - started);
  let setupMs: number | undefined;
  let stream: LogStream | undefined;
  try {
    const log = (): LogStream => (stream ??= place.evidence.stream('setup.log'));
    const prepared = await prepareBase(place.bench, { id: `${place.id}-setup`, base: parent, log, signal });
    setupMs = elapsed();
    const context = { ...place, prepared };
    const evidence = place.evidence.within('baseline');
    const baseline = await takeBaseline({ ...context, id: `${place.id}-baseline`, evidence, signal });
    const run = withoutSaved(baseline.runs[0] as TestRun);
    const problem = await parentProblem(context, run);
    if (problem) return { setupMs, problem };
    const faults = await faultsIn(run, { policy: place.bench.policy, read: readerOf(context) });
    return { setupMs, context, baseline, run, failing: faults.map(({ subject }) => subject) };
  } catch (error) {
    place.signal.throwIfAborted();
    if (!(limit.aborted || error instanceof SetupFailure || error instanceof Refusal)) throw error;
    const late = `${setupMs === undefined ? 'Setup' : 'The tests'} did not end within \`limits.timeout\`.`;
    return { setupMs: setupMs ?? elapsed(), problem: limit.aborted ? late : explain(error) };
  } finally {
    await stream?.close();
  }
}

/** Why this run of a parent lets no commit be judged. A test that ran and failed still shows that the runner works. */
async function parentProblem(context: GradeContext, run: TestRun): Promise<string | undefined> {
  const reader = { ...context.bench, read: readerOf(context) };
  const faults = await faultsIn(run, reader);
  const problem = await baseProblem(reader, run);
  if (problem) return problem.message;
  const broken = faults.filter(({ kind }) => kind !== 'failed');
  if (broken.length > 0) return describeFaults(broken);
  if (faults.length === 0 || (await inventoryOf(reader, run)).ran.size > 0) return undefined;
  return `No test could be loaded. ${await describeFaults(faults)}`;
}
