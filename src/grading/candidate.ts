import { changesBetween } from '../git/diff.js';
import { ignoredPaths } from '../git/ignored.js';
import { commitTree, type Edit, editTree, entriesAt, treeOf } from '../git/objects.js';
import type { Repository } from '../git/repository.js';
import type { Policy, Spec, SpecTest } from '../model/formats.js';
import { pathRules, testsOf } from './paths.js';
import { undo } from './restore.js';

interface Request {
  base: string;
  spec: Spec;
  policy: Policy;
}

/** What a worker starts from: the base, or earlier work, with the spec's visible tests. */
export async function startingCommit(repository: Repository, request: Request & { tree?: string }): Promise<string> {
  const { base, spec, policy } = request;
  const tests = testsOf(policy, spec, 'visible');
  if (!request.tree && tests.length === 0) return base;
  const tree = await withTests(repository, base, request.tree ?? base, tests);
  return commitTree(repository, { tree, parents: [base], message: `Start ${spec.id}` });
}

/** A candidate that is only graded, and never delivered. */
export async function makeCandidate(repository: Repository, request: Request & { tree: string }): Promise<string> {
  const tree = await candidateTree(repository, request);
  return commitTree(repository, { tree, parents: [request.base], message: request.spec.id });
}

/** The worker's tree without debris, and with the spec's visible tests as the owner wrote them. */
export async function candidateTree(repository: Repository, request: Request & { tree: string }): Promise<string> {
  const { base, spec, policy } = request;
  const rules = pathRules(policy, spec);
  const changes = await changesBetween(repository, base, request.tree);
  const added = changes.filter(({ path, before }) => !before && !rules.isSpecTest(path)).map(({ path }) => path);
  const excluded = new Set((await ignoredPaths(repository, base, added)).byOwner);
  const deliverable = (path: string): boolean =>
    rules.mayChange(path) || (rules.inScope(path) && !rules.isLocked(path));
  const debris = changes.filter(({ path }) => excluded.has(path) || (rules.isGenerated(path) && !deliverable(path)));
  const clean = debris.length > 0 ? await editTree(repository, request.tree, debris.map(undo)) : request.tree;
  return withTests(repository, base, clean, testsOf(policy, spec, 'visible'));
}

/** A test that replaces an executable file of the base stays executable. */
export async function withTests(
  repository: Repository,
  base: string,
  treeish: string,
  tests: SpecTest[],
): Promise<string> {
  if (tests.length === 0) return treeOf(repository, treeish);
  const paths = tests.map(({ path }) => path);
  const existing = await entriesAt(repository, base, paths);
  const edits = tests.map(({ path, content }): Edit => {
    return { path, content, mode: existing.get(path)?.mode === '100755' ? '100755' : undefined };
  });
  return editTree(repository, treeish, edits);
}
