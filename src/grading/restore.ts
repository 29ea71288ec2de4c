import { posix } from 'node:path';
import { type Change, changesBetween } from '../git/diff.js';
import { commitTree, type Edit, editTree, entriesAt, textOf } from '../git/objects.js';
import type { Repository } from '../git/repository.js';
import { EnvironmentError } from '../model/errors.js';
import { listed, oneLine } from '../model/text.js';
import type { JudgeContext } from './context.js';
import { declaresTestModule } from './inline/rust.js';
import { withInlineTests, withInstalledTests } from './inline-tests.js';
import type { PathRules } from './paths.js';

export function undo({ path, before }: Change): Edit {
  return before ? { path, ...before } : { path, remove: true };
}

/** Whether grading puts this path back as the base has it. */
export function isRestored(rules: PathRules, path: string): boolean {
  return rules.isTest(path) && !rules.mayChange(path) && !rules.isSpecTest(path);
}

/** The candidate with exactly the installed tests, inline or under `policy.tests`; the candidate itself where it has them. */
export async function restoreTests(
  repository: Repository,
  { base, candidate, rules }: { base: string; candidate: string; rules: PathRules },
): Promise<string> {
  const strays = async (treeish: string): Promise<Change[]> =>
    (await changesBetween(repository, base, treeish)).filter(({ path }) => isRestored(rules, path));
  const changes = await changesBetween(repository, base, candidate);
  const edits = [
    ...(await inlineRestorations(repository, base, changes, rules)).filter(({ path }) => !rules.mayChange(path)),
    ...changes.filter(({ path }) => isRestored(rules, path)).map(undo),
  ];
  if (edits.length === 0) return candidate;
  const tree = await editTree(repository, candidate, edits);
  const left = (await strays(tree)).map(({ path }) => oneLine(path));
  if (left.length > 0) throw new EnvironmentError(`The installed tests could not be restored: ${listed(left)}.`);
  return commitTree(repository, { tree, parents: [base], message: 'Restore the installed tests' });
}

/** What gives each changed file the inline tests that it had on the base. A file that is gone loses them instead. */
export async function inlineRestorations(
  repository: Repository,
  base: string,
  changes: Change[],
  rules: PathRules,
): Promise<Edit[]> {
  const held = changes.filter(({ path }) => rules.holdsTests(path));
  const moved = new Map(held.flatMap(({ path, before, after }) => (after ? [] : [[moduleOf(path), before]])));
  const edits: Edit[] = [];
  for (const change of held) {
    const { path, before = moved.get(moduleOf(path)), after } = change;
    if (!after) continue;
    const isRust = path.endsWith('.rs');
    if (isRust && before && (await isTestModule(repository, base, path))) {
      if (before.id !== after.id) edits.push({ path, ...before });
      continue;
    }
    const code = await textOf(repository, after);
    const content = await withInstalledTests(rules.policy, path, code, await textOf(repository, before));
    // A script must stay executable. Earlier evidence names trees in which a Rust file did not.
    if (content !== code)
      edits.push({ path, content, ...(!isRust && after.mode === '100755' && { mode: after.mode }) });
  }
  return edits;
}

/** `a.rs` and `a/mod.rs` are one module, whose tests keep their names. So are `a.py` and `a/__init__.py`. */
export function moduleOf(path: string): string {
  return path.replace(/(?:\/mod)?\.rs$/, '').replace(/\/__init__\.py$/, '.py');
}

/** Whether the base compiles this file only for tests, so that its helpers are tests too. */
async function isTestModule(repository: Repository, base: string, path: string): Promise<boolean> {
  for (let module = moduleOf(path); module.includes('/'); module = posix.dirname(module)) {
    const { dir, base: name } = posix.parse(module);
    const parents = [`${dir}.rs`, ...['mod', 'lib', 'main'].map((file) => `${dir}/${file}.rs`)];
    for (const [parent, entry] of await entriesAt(repository, base, parents))
      if (await declaresTestModule(parent, await textOf(repository, entry), name)) return true;
  }
  return false;
}

/** The base without these files, and without the inline tests of `inline`. */
export async function baseWithout(
  { repository, base, policy }: JudgeContext,
  paths: string[],
  inline: string[] = [],
): Promise<string> {
  if (paths.length + inline.length === 0) return base;
  const removals = paths.map((path): Edit => ({ path, remove: true }));
  for (const [path, entry] of await entriesAt(repository, base, inline))
    removals.push({ path, content: await withInlineTests(policy, path, await textOf(repository, entry), '') });
  const tree = await editTree(repository, base, removals);
  return commitTree(repository, { tree, parents: [base], message: 'Leave out the tests that may change' });
}
