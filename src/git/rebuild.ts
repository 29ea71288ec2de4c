import { commitTree } from './objects.js';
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
