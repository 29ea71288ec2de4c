import { diffText } from '../git/diff.js';
import { makeCandidate } from '../grading/candidate.js';
import { readerOf } from '../grading/context.js';
import { gradeCandidate } from '../grading/grade.js';
import { testResults } from '../grading/results.js';
import { explain, Refusal } from '../model/errors.js';
import type { Policy, TestRun } from '../model/formats.js';
import { projectTree, treeWithoutCode } from './change.js';
import type { PastCommit } from './commits.js';
import { type Place, type RunnableParent, runParent } from './parent.js';
import { type CommitResult, type Graded, verdictOf } from './result.js';

export type Stage = 'parent' | 'commit' | 'without_code';

export interface Watch {
  /** For each stage. */
  limitMs: number;
  onStage(stage: Stage): void;
}

/** Grades a commit on its parent, and then again without its code. */
export async function gradeCommit(place: Place, past: PastCommit, { limitMs, onStage }: Watch): Promise<CommitResult> {
  const { bench } = place;
  onStage('parent');
  const found = await runParent(place, past.parent, limitMs);
  const ungraded: CommitResult = {
    ...past,
    verdict: 'unrunnable',
    outcome: null,
    reason: '',
    graded_by: null,
    proof: [],
    control: null,
    asks: [],
    known_failing: [],
    without_code: null,
    setup_ms: found.setupMs,
    plain_run_ms: null,
    grade_ms: null,
    logs: null,
  };
  if ('problem' in found) return { ...ungraded, reason: place.evidence.redact(found.problem) };

  // An owner would have listed what failed then. Such a test still counts as proof where the commit mends it.
  const policy = { ...bench.policy, known_failing: [...bench.policy.known_failing, ...found.failing] };
  const parent = { ...found, context: { ...found.context, bench: { ...bench, policy } } };
  onStage('commit');
  const whole = await gradeTree(parent, 'grade', limitMs, () => projectTree(bench, past.parent, past.commit));
  const { candidate, proof, obstacle } = whole.grade ?? {};
  let without: Graded | undefined;
  if (candidate) {
    onStage('without_code');
    // The test of a mended endless loop never ends without the mend.
    const hungMs = Math.min(limitMs, 5 * Math.max(whole.ms, parent.run.ms ?? 0) + 30_000);
    without = await gradeTree(parent, 'without-code', hungMs, () => treeWithoutCode(bench, past.parent, candidate));
  }
  return {
    ...ungraded,
    verdict: verdictOf(whole),
    outcome: whole.outcome,
    reason: whole.reason,
    graded_by: gradedBy(policy, parent.run),
    proof: (proof?.tests ?? []).map(({ id, red }) => ({ id, red })),
    control: proof?.control?.status ?? null,
    asks: (obstacle?.exceptions ?? []).map(({ kind, paths }) => ({ kind, paths })),
    known_failing: await stillFailing(parent, whole),
    without_code: without
      ? { passed: without.outcome === 'passed', outcome: without.outcome, reason: without.reason, ms: without.ms }
      : null,
    plain_run_ms: parent.run.ms ?? null,
    grade_ms: whole.ms,
  };
}

/** Grades a tree as if a worker had handed it over. `name` is the folder of its logs. */
async function gradeTree(
  { context, baseline }: RunnableParent,
  name: string,
  limitMs: number,
  makeTree: () => Promise<string>,
): Promise<Graded> {
  const { bench, prepared, spec } = context;
  const { repository, policy } = bench;
  const evidence = context.evidence.within(name);
  const limit = AbortSignal.timeout(limitMs);
  const signal = AbortSignal.any([context.signal, limit]);
  const started = performance.now();
  const elapsed = (): number => Math.round(performance.now() - started);
  try {
    const candidate = await makeCandidate(repository, { base: prepared.base, spec, policy, tree: await makeTree() });
    await evidence.write('candidate.diff', await diffText(repository, prepared.base, candidate));
    const id = `${context.id}-${name}`;
    const grade = await gradeCandidate({ ...context, id, evidence, signal }, baseline, candidate);
    await evidence.write('grade.json', JSON.stringify(grade, null, 2));
    return { outcome: grade.outcome, reason: evidence.redact(grade.reason), ms: elapsed(), grade };
  } catch (error) {
    context.signal.throwIfAborted();
    if (limit.aborted)
      return {
        outcome: 'timeout',
        reason: `Grading did not end within ${Math.round(limitMs / 1000)} s.`,
        ms: elapsed(),
      };
    if (!(error instanceof Refusal)) throw error;
    return { outcome: 'worker_error', reason: evidence.redact(explain(error)), ms: elapsed() };
  }
}

function gradedBy(policy: Policy, run: TestRun): CommitResult['graded_by'] {
  const suites = run.suites.filter((_, index) => !policy.suites[index]?.lint);
  const bare = suites.filter(({ format }) => format === 'exit-code');
  return bare.length === suites.length ? 'exit_status' : bare.length > 0 ? 'both' : 'tests';
}

/** Those of the parent's failing tests that also failed on the commit. */
async function stillFailing({ context, failing }: RunnableParent, { grade }: Graded): Promise<string[]> {
  const run = grade?.runs.findLast(({ commit }) => commit === grade.candidate);
  if (!run) return [];
  const before = new Set(failing);
  const results = await testResults(run, readerOf(context));
  return [...new Set(results.filter(({ id, status }) => status === 'failed' && before.has(id)).map(({ id }) => id))];
}
