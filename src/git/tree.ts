import { isUtf8 } from 'node:buffer';
import { Refusal } from '../model/errors.js';
import { oneLine } from '../model/text.js';
import type { Entry, Repository, Tree } from './repository.js';
import { isObjectId, readObject } from './store.js';

export type { Entry, Tree };

export const MODE = { folder: '040000', file: '100644', link: '120000', submodule: '160000' } as const;

/** A path with one character for each byte, since git allows names that are not UTF-8. */
export type RawPath = string;

export function rawPath(path: string): RawPath {
  return Buffer.from(path).toString('latin1');
}

/** For showing and matching. */
export function textPath(raw: RawPath): string {
  return Buffer.from(raw, 'latin1').toString();
}

/** For a path that a gate must be able to name again. */
export function exactPath(raw: RawPath): string {
  if (isUtf8(Buffer.from(raw, 'latin1'))) return textPath(raw);
  throw new Refusal(`The name of the changed file ${oneLine(textPath(raw))} is not UTF-8.`, { fix: 'Rename it.' });
}

export function below(folder: RawPath, name: RawPath): RawPath {
  return folder ? `${folder}/${name}` : name;
}

/** The entries of a tree, or of a commit's. */
export function readTree(repository: Repository, treeish: string): Promise<Tree> {
  const read = async (): Promise<Tree> => {
    const { id, content } = await readObject(repository, treeish, 'tree');
    return parseTree(content, id.length / 2);
  };
  return isObjectId(treeish) ? repository.memo.trees.get(treeish, read) : read();
}

/** What is inside an entry: nothing, unless it is a folder. */
export async function childrenOf(repository: Repository, entry: Entry | undefined): Promise<Tree> {
  return entry?.mode === MODE.folder ? readTree(repository, entry.id) : new Map();
}

function parseTree(content: Buffer, idBytes: number): Tree {
  const tree = new Map<RawPath, Entry>();
  for (let start = 0; start < content.length; ) {
    const space = content.indexOf(0x20, start);
    const end = content.indexOf(0, space);
    if (space < 0 || end < 0) throw new Refusal('The repository holds a malformed tree.', { fix: 'Run `git fsck`.' });
    const mode = content.toString('latin1', start, space).padStart(6, '0');
    start = end + 1 + idBytes;
    tree.set(content.toString('latin1', space + 1, end), { mode, id: content.toString('hex', end + 1, start) });
  }
  return tree;
}

export function serializeTree(tree: Tree): Buffer {
  // Git sorts a folder as if its name ended with a slash.
  const rows = [...tree].map(([name, { mode, id }]) => ({
    key: mode === MODE.folder ? `${name}/` : name,
    bytes: `${mode.replace(/^0/, '')} ${name}\0${Buffer.from(id, 'hex').toString('latin1')}`,
  }));
  rows.sort((a, b) => (a.key < b.key ? -1 : 1));
  return Buffer.from(rows.map(({ bytes }) => bytes).join(''), 'latin1');
}
