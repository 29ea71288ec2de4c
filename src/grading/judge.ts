import { type Change, changesBetween } from '../git/diff.js';
import type { Grade, Intrusions } from '../model/formats.js';
import type { JudgeContext } from './context.js';
import { type Allowance, findObstacle } from './obstacle.js';
import { pathRules } from './paths.js';
import { proveCandidate } from './proof/prove.js';
import { allowingSaves } from './saved-files.js';
import { judgeScope } from './scope.js';
import { testChanges } from './test-changes.js';
import { tryCandidate } from './trial.js';
import { failedSummary, type GradeSummary, MAX_FAILURES, obstacleAdvice, passedSummary, withProof } from './wording.js';

export type Judgement = Omit<Grade, 'runs' | 'obstacle'> & { obstacle?: Allowance };

/** What the worker changed: the spec's own tests are not its doing. */
export async function workerChanges(
  { repository, base, spec, policy }: JudgeContext,
  candidate: string,
): Promise<Change[]> {
  const { isSpecTest } = pathRules(policy, spec);
  return (await changesBetween(repository, base, candidate)).filter(({ path }) => !isSpecTest(path));
}

/** Every gate, in order. It depends only on git objects and on the runs that `judging` obtains. */
export async function judgeCandidate(
  context: JudgeContext,
  candidate: string,
  intrusions: Intrusions | undefined,
): Promise<Judgement> {
  const judging = allowingSaves(context);
  const rules = pathRules(judging.policy, judging.spec);
  const changes = await workerChanges(judging, candidate);
  const tests = await testChanges(judging, changes, rules);
  const graded = async (summary: GradeSummary, blocking?: string[]): Promise<Judgement> => {
    const obstacle = blocking && (await findObstacle(judging, { candidate, changes, tests }, blocking));
    return {
      candidate,
      ...summary,
      failures: summary.failures.slice(0, MAX_FAILURES),
      test_changes: tests,
      ...(obstacle && { obstacle, reason: `${summary.reason} ${obstacleAdvice(obstacle)}` }),
      ...(intrusions && { intrusions }),
    };
  };

  if (changes.length === 0) {
    const reason = 'The worker changed nothing.';
    return graded({ outcome: 'no_change', reason, feedback: reason, failures: [] });
  }
  const { sentences, failures, allowable } = judgeScope(changes, rules, intrusions);
  if (failures.length > 0) {
    const reason = sentences.join(' ');
    return graded({ outcome: 'scope', reason, feedback: reason, failures }, allowable);
  }
  const trial = await tryCandidate(judging, candidate, tests);
  if (trial.decisive.faults.length > 0) return graded(await failedSummary(judging, trial), []);
  const passed = await passedSummary(judging, trial);
  if (!judging.policy.rules) return graded(passed);
  return graded(withProof(passed, await proveCandidate(judging, { changes, tests, trial })));
}
