import { isDeepStrictEqual } from 'node:util';
import { equalsMasked } from '../evidence/redactor.js';
import { readCommit } from '../git/objects.js';
import { Refusal } from '../model/errors.js';
import type { Baseline, Grade, TestRun } from '../model/formats.js';
import { withTests } from './candidate.js';
import type { JudgeContext } from './context.js';
import { judgeCandidate } from './judge.js';
import { testsOf } from './paths.js';
import { runKey } from './plans.js';
import { judgeBaseline } from './red-first.js';
import { suitesOf } from './suite-command.js';

/** Works the verdict out again from git objects and raw reports, running nothing, and says where the record differs. */
export async function rejudge(
  record: Omit<JudgeContext, 'obtain'> & { baseline: Baseline; grade: Grade; parent?: string },
): Promise<string[]> {
  const { repository, base, spec, policy, baseline, grade } = record;
  // Copies, so that reports are read afresh.
  const runs = [...baseline.runs, ...grade.runs].map((run) => ({ ...run }));
  const obtain: JudgeContext['obtain'] = async (plan): Promise<TestRun> => {
    const run = runs.find((one) => runKey(one) === runKey(plan));
    if (!run) throw new Refusal(`The record lacks the test run "${plan.name}" of ${plan.commit}.`);
    const formats = (run.suites.length > 0 ? suitesOf(policy, run) : []).map(({ report, reader }) => [report, reader]);
    if (run.suites.map(({ format, reader }) => [format, reader]).join() === formats.join()) return run;
    throw new Refusal(`The test run "${run.name}" does not hold the policy's suites.`);
  };
  const judging = { ...record, obtain };
  const problems: string[] = [];
  const compare = (what: string, recorded: unknown, found: unknown, same = isDeepStrictEqual): void => {
    if (same(recorded, found)) return;
    problems.push(
      `${what} is recorded as ${JSON.stringify(recorded)}, but the evidence gives ${JSON.stringify(found)}.`,
    );
  };

  const { parents, tree } = await readCommit(repository, grade.candidate);
  compare("The candidate's parent", [record.parent ?? base], parents);
  if (tree !== (await withTests(repository, base, tree, testsOf(policy, spec, 'visible')))) {
    problems.push("The candidate does not hold the spec's tests as the owner wrote them.");
  }
  try {
    compare('What the baseline proves', baseline.proves, await judgeBaseline(judging));
    const again = await judgeCandidate(judging, grade.candidate, grade.intrusions);
    compare('The outcome of grading', grade.outcome, again.outcome);
    // A path may hold a secret, which the record masks and git does not.
    compare('The change to tests', grade.test_changes, again.test_changes, equalsMasked);
    compare('The proof', grade.proof ?? null, JSON.parse(JSON.stringify(again.proof ?? null)), equalsMasked);
    compare('What is in the way', grade.obstacle?.paths ?? [], again.obstacle?.paths ?? [], equalsMasked);
    compare('What could be accepted', grade.obstacle?.exceptions ?? [], again.obstacle?.exceptions ?? [], equalsMasked);
    compare('What was accepted', grade.accepted ?? [], again.accepted ?? [], equalsMasked);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    problems.push(error.message);
  }
  return problems;
}
