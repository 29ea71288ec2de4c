import { type Change, changesBetween } from '../git/diff.js';
import type { Grade, Intrusions } from '../model/formats.js';
import type { JudgeContext } from './context.js';
import { acceptedIn, allowing, pathsOf } from './exceptions.js';
import { type Allowance, type Blocking, findObstacle, obstacleOf } from './obstacle.js';
import { pathRules } from './paths.js';
import { proveCandidate } from './proof/prove.js';
import { allowingSaves } from './saved-files.js';
import { judgeScope } from './scope.js';
import { testChanges } from './test-changes.js';
import { tryCandidate } from './trial.js';
import {
  failedSummary,
  type GradeSummary,
  MAX_FAILURES,
  passedSummary,
  withExceptions,
  withProof,
  withProofAsItStands,
} from './wording.js';

export type Judgement = Omit<Grade, 'runs' | 'obstacle'> & { obstacle?: Allowance };

const NO_FILES: Blocking = { files: [], secrets: [] };

/** What the worker changed: the spec's own tests are not its doing. */
export async function workerChanges(
  { repository, base, spec, policy }: JudgeContext,
  candidate: string,
): Promise<Change[]> {
  const { isSpecTest } = pathRules(policy, spec);
  return (await changesBetween(repository, base, candidate)).filter(({ path }) => !isSpecTest(path));
}

/** Every gate, in order. It depends only on git objects, on what the owner signed, and on the runs that `context` obtains. */
export async function judgeCandidate(
  context: JudgeContext,
  candidate: string,
  intrusions: Intrusions | undefined,
): Promise<Judgement> {
  const changes = await workerChanges(context, candidate);
  const accepted = await acceptedIn(context, changes);
  const proofAccepted = accepted.some(({ kind }) => kind === 'proof');
  const judging = allowing({ ...allowingSaves(context), proofAccepted }, pathsOf(accepted, 'files'));
  const { policy } = judging;
  const rules = pathRules(policy, judging.spec);
  const tests = await testChanges(judging, changes, rules);
  const work = { candidate, changes, tests };
  const graded = (summary: GradeSummary, obstacle?: Allowance): Judgement => ({
    candidate,
    ...withExceptions(summary, accepted, obstacle),
    failures: summary.failures.slice(0, MAX_FAILURES),
    test_changes: tests,
    ...(obstacle && { obstacle }),
    ...(accepted.length > 0 && { accepted }),
    ...(intrusions && { intrusions }),
  });
  const failed = async (summary: GradeSummary, blocking?: Blocking): Promise<Judgement> => {
    const found = blocking && (await findObstacle(judging, work, blocking));
    return graded(found?.proof ? withProofAsItStands(summary, found.proof) : summary, found?.obstacle);
  };

  if (changes.length === 0) {
    const reason = 'The worker changed nothing.';
    return graded({ outcome: 'no_change', reason, feedback: reason, failures: [] });
  }
  const { sentences, failures, allowable } = judgeScope(changes, rules, intrusions, pathsOf(accepted, 'secrets'));
  if (failures.length > 0) {
    const reason = sentences.join(' ');
    // Under the first rules, nothing let a suspected secret pass.
    const blocking = policy.rules || !intrusions ? allowable : undefined;
    return failed({ outcome: 'scope', reason, feedback: reason, failures }, blocking);
  }
  const trial = await tryCandidate(judging, candidate, tests);
  if (trial.decisive.faults.length > 0) return failed(await failedSummary(judging, trial), NO_FILES);
  const passed = await passedSummary(judging, trial);
  if (!policy.rules) return graded(passed);
  const proof = await proveCandidate(judging, { changes, tests, trial });
  const summary = withProof(passed, proof);
  return graded(
    summary,
    summary.outcome === 'unproven' ? await obstacleOf(judging, changes, NO_FILES, proof) : undefined,
  );
}
