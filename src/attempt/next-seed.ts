import { posix } from 'node:path';
import type { Fault } from '../grading/faults.js';
import { moduleOf } from '../grading/restore.js';
import type { Runtime } from '../jobs/runtime.js';
import type { AttemptEnding } from '../model/attempt-ending.js';
import { workerOf } from '../model/facts.js';
import type { Grade, Launch, Outcome, Seed } from '../model/formats.js';
import { forFeedback } from '../model/spec-text.js';
import { keptWork } from './kept-work.js';
import { workOf } from './latest-work.js';

const NO_FAULT: string[] = ['infra_error', 'interrupted'] satisfies Outcome[];
const CUT_OFF: Outcome[] = ['timeout', 'over_budget', 'stalled'];

/** What the spec's next attempt goes on from, where the ending itself does not say. Undefined: from the base. */
export async function nextSeed(runtime: Runtime, launch: Launch, ending: AttemptEnding): Promise<Seed | undefined> {
  const { store } = runtime;
  const { spec: id, attempt, seed } = launch;
  const { outcome, reason, feedback = reason } = ending;
  const { rounds, work } = store.progress(id);
  const kept = keptWork(store, launch);
  const goingOn = async (more: Partial<Seed>): Promise<Seed | undefined> => {
    const last = await workOf(runtime, id, attempt);
    const made = { author: seed?.author, worker: workerOf(launch, rounds), findings: kept?.findings };
    // What CI, a maintainer or the owner asked for is still to be done.
    const asked = seed?.kind === 'feedback' && ({ kind: 'feedback', feedback: seed.feedback } as const);
    return last && { kind: 'retry', ...last, ...made, ...asked, ...more };
  };

  if (store.spec(id)?.open?.feedback) return goingOn(forFeedback(seed));
  if (ending.resume) return ending.resume;
  if (seed?.kind === 'submitted') return [...NO_FAULT, 'over_budget'].includes(outcome) ? kept : undefined;
  if (NO_FAULT.includes(outcome))
    return (work?.unfinished && (await goingOn({ failure: `It was cut off. ${reason}` }))) || kept;
  const grade = rounds.at(-1)?.grade;
  if (CUT_OFF.includes(outcome))
    return grade?.outcome === 'passed' && !rounds.at(-1)?.review?.answer
      ? kept
      : goingOn({ failure: `It was cut off. ${reason}` });
  if (outcome === 'worker_error' && seed?.failure) return seed;
  return outcome === 'tests_failed' && grade && !cheated(grade) ? goingOn({ failure: feedback }) : undefined;
}

/** Whether the work tampered with the tests, or had them end early as a success. Nothing is built on that. */
function cheated({ test_changes, proof, failures, runs }: Grade): boolean {
  const has = (kind: Fault['kind']): boolean => failures.some((failure) => failure.startsWith(`${kind}: `));
  const endedWell = runs.every(({ suites }) => suites.length > 0 && suites.every(({ exit_code }) => exit_code === 0));
  // Many projects never run their doctests, so an edit to one counts only where a failure names its module.
  const words = new Set(failures.flatMap((failure) => failure.split(/\W+/)));
  const isIdleDoctest = (path: string): boolean =>
    path.endsWith('.py') && test_changes.inline.includes(path) && !words.has(posix.basename(moduleOf(path), '.py'));
  if (!test_changes.restored.every(isIdleDoctest) || proof?.control?.status === 'broken') return true;
  return has('skipped') || (endedWell && has('missing'));
}
