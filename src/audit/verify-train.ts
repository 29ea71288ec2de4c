import { join } from 'node:path';
import type { Home } from '../config/home.js';
import { attemptDir } from '../evidence/folder.js';
import { recordsDir } from '../evidence/record.js';
import { readCommit } from '../git/objects.js';
import { rebuildOn } from '../git/rebuild.js';
import type { Repository } from '../git/repository.js';
import type { PassedAttempt } from '../grading/combination.js';
import { combinationFailure, combinedInputs } from '../grading/combination.js';
import { rejudge } from '../grading/rejudge.js';
import { Refusal } from '../model/errors.js';
import type { AttemptRef, Examination, SealedRecord } from '../model/formats.js';
import { checkFormat, orThrow, parseFormat } from '../model/validate.js';
import { answerProblems } from './reviews.js';
import { openSealedAttempt } from './sealed-attempt.js';
import { readerOf } from './sealed-folder.js';
import type { Trust } from './verify-attempt.js';

/** Works a train's verdict out again: that its commits are its specs' passed changes, its grade, and its review. */
export async function trainProblems(
  home: Home,
  record: SealedRecord,
  { key }: Trust,
  repository: () => Promise<Repository>,
): Promise<string[]> {
  const examination = orThrow(checkFormat('examination', record.details), 'The examination');
  const { train, base, commit, baseline, grade, review, verdict, reviewed } = examination;
  // The base is run alone only to learn whose fault a failure is. Nothing lands on that verdict.
  if (!train && commit === base) return [];
  if (!train || !baseline || !grade) return verdict === 'unanswered' ? [] : ['It has a verdict, but no grade.'];
  const problems: string[] = [];
  const open = async ({ spec, attempt }: AttemptRef): Promise<PassedAttempt> => {
    const sealed = await openSealedAttempt(attemptDir(home, spec, attempt), { key }, () => {});
    if (sealed?.result.outcome === 'passed') return sealed;
    throw new Refusal(`It rests on ${spec}/${attempt}, which is damaged or did not pass`);
  };
  const combination = {
    members: await Promise.all(train.members.map(open)),
    witnesses: await Promise.all(train.witnesses.map(open)),
  };
  const read = readerOf(join(recordsDir(home), record.path), record.files);
  const policy = orThrow(parseFormat('policy', String(await read('policy.json'))), 'policy.json');
  const judging = { repository: await repository(), base, policy, read, ...combinedInputs(combination, policy) };

  if (grade.candidate !== commit) problems.push(`It is for ${commit}, but ${grade.candidate} was graded.`);
  if (!(await isStackOf(judging.repository, examination, combination.members)))
    problems.push("Its commits are not its specs' changes, one each.");
  const { parents } = await readCommit(judging.repository, commit);
  problems.push(...(await rejudge({ ...judging, baseline, grade, parent: parents[0] })));
  const failed = (await combinationFailure(judging, combination, grade)) !== undefined;
  if (failed !== (verdict === 'tests_failed'))
    problems.push(`Its verdict is ${verdict}, which its grade does not give.`);
  if (reviewed !== (review?.answer !== undefined)) problems.push('`reviewed` does not agree with its review.');
  if (!review) return problems;
  if (review.shown.candidate !== commit || review.shown.base !== base) problems.push('Its review is of another diff.');
  if ((review.verdict === 'pass') !== (verdict === 'passed'))
    problems.push(`Its verdict is ${verdict}, but its review says ${review.verdict}.`);
  return [...problems, ...(await answerProblems(read, 1, review, [])).map((problem) => `Its review ${problem}.`)];
}

async function isStackOf(
  repository: Repository,
  { base, commit }: Examination,
  members: PassedAttempt[],
): Promise<boolean> {
  let at = commit;
  for (const { result } of members.toReversed()) {
    const { tree, parents } = await readCommit(repository, at);
    const [newBase] = parents;
    if (!newBase || parents.length > 1) return false;
    const made = await rebuildOn(repository, { oldBase: result.base, commit: result.candidate as string, newBase });
    if (made.tree !== tree || made.conflicts.length > 0) return false;
    at = newBase;
  }
  return at === base;
}
