import { type Change, changesBetween } from '../git/diff.js';
import { commitTree, type Edit, editTree } from '../git/objects.js';
import type { Repository } from '../git/repository.js';
import { EnvironmentError } from '../model/errors.js';
import { listed, oneLine } from '../model/text.js';
import type { PathRules } from './paths.js';

export function undo({ path, before }: Change): Edit {
  return before ? { path, ...before } : { path, remove: true };
}

/** Whether grading puts this path back as the base has it. */
export function isRestored(rules: PathRules, path: string): boolean {
  return rules.isTest(path) && !rules.mayChange(path) && !rules.isSpecTest(path);
}

/** The candidate with exactly the installed tests under `policy.tests`; the candidate itself where it has them. */
export async function restoreTests(
  repository: Repository,
  { base, candidate, rules }: { base: string; candidate: string; rules: PathRules },
): Promise<string> {
  const strays = async (treeish: string): Promise<Change[]> =>
    (await changesBetween(repository, base, treeish)).filter(({ path }) => isRestored(rules, path));
  const changes = await strays(candidate);
  if (changes.length === 0) return candidate;
  const tree = await editTree(repository, candidate, changes.map(undo));
  const left = (await strays(tree)).map(({ path }) => oneLine(path));
  if (left.length > 0) throw new EnvironmentError(`The installed tests could not be restored: ${listed(left)}.`);
  return commitTree(repository, { tree, parents: [base], message: 'Restore the installed tests' });
}

/** The base without these files. */
export async function baseWithout(repository: Repository, base: string, paths: string[]): Promise<string> {
  if (paths.length === 0) return base;
  const removals = paths.map((path): Edit => ({ path, remove: true }));
  const tree = await editTree(repository, base, removals);
  return commitTree(repository, { tree, parents: [base], message: 'Leave out the tests that may change' });
}
