import { Refusal } from '../model/errors.js';
import type { Repository } from './repository.js';
import { below, childrenOf, type Entry, exactPath, MODE, type RawPath, readTree, type Tree, textPath } from './tree.js';

export interface Change {
  path: string;
  before?: Entry;
  after?: Entry;
}

/** A few small trees can name one another a billion times over. */
const MAX_DIFFERENCES = 2_000_000;

/** Files, links and submodules that differ, in git's order. A rename is a removal and an addition. */
export async function changesBetween(repository: Repository, a: string, b: string): Promise<Change[]> {
  return (await rawChanges(repository, a, b)).map((change) => ({ ...change, path: exactPath(change.path) }));
}

/** Alike, with raw paths. With no `a`, everything in `b`. Folders that are equal are never read. */
export async function rawChanges(repository: Repository, a: string | undefined, b: string): Promise<Change[]> {
  const changes: Change[] = [];
  let differences = 0;
  const compare = async (folder: RawPath, older: Tree, newer: Tree): Promise<void> => {
    for (const name of new Set([...older.keys(), ...newer.keys()])) {
      const [before, after] = [older.get(name), newer.get(name)];
      if (before?.id === after?.id && before?.mode === after?.mode) continue;
      if (++differences > MAX_DIFFERENCES) throw new Refusal(`More than ${MAX_DIFFERENCES} paths differ.`);
      const path = below(folder, name);
      const leaves = { ...(isLeaf(before) && { before }), ...(isLeaf(after) && { after }) };
      if (leaves.before || leaves.after) changes.push({ path, ...leaves });
      if (before?.mode === MODE.folder || after?.mode === MODE.folder) {
        await compare(path, ...(await Promise.all([childrenOf(repository, before), childrenOf(repository, after)])));
      }
    }
  };
  await compare('', a === undefined ? new Map() : await readTree(repository, a), await readTree(repository, b));
  return changes.sort((x, y) => (x.path < y.path ? -1 : 1));
}

function isLeaf(entry: Entry | undefined): boolean {
  return entry !== undefined && entry.mode !== MODE.folder;
}

/** Git takes a file with a NUL for binary, and shows none of it, though these run all the same. */
const SOURCE = /\.(?:[cm]?[jt]sx?|py|go|rs|java|kt|rb|php|pl|sh|bash|c|h|cc|cpp|cs)$/;

/** A patch that depends on the objects alone. `paths` are literal; an empty list gives an empty patch. */
export async function diffText(
  repository: Repository,
  a: string,
  b: string,
  paths?: readonly string[],
): Promise<Buffer> {
  if (paths?.length === 0) return Buffer.alloc(0);
  const options = ['-r', '--patch', '--find-renames', '--full-index', '--no-ext-diff', '--no-textconv'];
  const diff = (only: readonly string[], ...more: string[]): Promise<Buffer> =>
    repository.git(
      ['-c', 'core.quotePath=false', 'diff-tree', ...options, ...more, '--end-of-options', a, b, '--', ...only],
      { env: { GIT_LITERAL_PATHSPECS: '1' } },
    );
  const patch = await diff(paths ?? []);
  const binary = patch.toString('latin1').matchAll(/\nindex \w+\.\.(\w+).*\nBinary files /g);
  const blobs = new Set([...binary].map(([, id]) => id));
  const unseen = (blobs.size === 0 ? [] : await changesBetween(repository, a, b))
    .filter(({ path, after }) => SOURCE.test(path) && blobs.has(after?.id) && (paths?.includes(path) ?? true))
    .map(({ path }) => path);
  return unseen.length === 0 ? patch : Buffer.concat([patch, await diff(unseen, '--text')]);
}

/** The paths of all of a commit's files. */
export async function listFiles(repository: Repository, commit: string): Promise<string[]> {
  return (await rawChanges(repository, undefined, commit)).map(({ path }) => textPath(path));
}
