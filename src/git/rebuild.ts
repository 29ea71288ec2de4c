import type { Committer } from '../model/config.js';
import { commitOnce } from './commit.js';
import { commitTree, readCommit, treeOf } from './objects.js';
import type { Repository } from './repository.js';

/** Makes on `newBase` the change that `commit` made to `oldBase`. Conflicts leave their markers in the tree. */
export async function rebuildOn(
  repository: Repository,
  { oldBase, commit, newBase }: { oldBase: string; commit: string; newBase: string },
): Promise<{ tree: string; conflicts: string[] }> {
  // With both sides as children of the old base, git takes that as the merge base, even if history was rewritten.
  const sides = await Promise.all(
    [newBase, commit].map((tree) => commitTree(repository, { tree, parents: [oldBase], message: 'One side' })),
  );
  const args = ['merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', ...sides];
  const [tree = '', ...paths] = (await repository.text(args, { accept: [0, 1] })).split('\0');
  return { tree, conflicts: [...new Set(paths.filter(Boolean))] };
}

/** As a cherry-pick: the same change, author and message on `onto`. A change that is already there adds no commit. */
export async function replayCommit(
  repository: Repository,
  committer: Committer,
  commit: string,
  onto: string,
): Promise<{ commit: string } | { conflicts: string[] }> {
  const { parents, author, message } = await readCommit(repository, commit);
  const oldBase =
    parents[0] ??
    (await commitTree(repository, { tree: await repository.text(['mktree'], { input: '' }), parents: [], message }));
  const { tree, conflicts } = await rebuildOn(repository, { oldBase, commit, newBase: onto });
  if (conflicts.length > 0) return { conflicts };
  if (tree === (await treeOf(repository, onto))) return { commit: onto };
  return { commit: await commitOnce(repository, committer, { tree, parents: [onto], message, author }) };
}
