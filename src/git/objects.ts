import { IDENTITY } from '../model/config.js';
import type { Repository } from './repository.js';
import { ObjectBatch, readObject } from './store.js';
import { childrenOf, type Entry, rawPath, readTree } from './tree.js';

export { type Edit, editTree } from './edit-tree.js';
export { type Entry, MODE } from './tree.js';

export interface Commit {
  id: string;
  tree: string;
  parents: string[];
  /** `Name <email> seconds zone`. */
  author: string;
  /** The committer's, in seconds. */
  time: number;
  message: string;
}

export async function readCommit(repository: Repository, commit: string): Promise<Commit> {
  const { id, content } = await readObject(repository, commit, 'commit');
  const [header = '', ...body] = content.toString().split('\n\n');
  const lines = header.split('\n');
  const values = (field: string): string[] =>
    lines.filter((line) => line.startsWith(`${field} `)).map((line) => line.slice(field.length + 1));
  const time = Number(/ (\d{1,10}) \S+$/.exec(values('committer')[0] ?? '')?.[1] ?? 0);
  const [[tree = ''], [author = '']] = [values('tree'), values('author')];
  return { id, tree, parents: values('parent'), author, time, message: body.join('\n\n') };
}

export async function treeOf(repository: Repository, commit: string): Promise<string> {
  return (await readObject(repository, commit, 'tree')).id;
}

export function readBlobs(repository: Repository, ids: readonly string[]): Promise<Buffer[]> {
  return Promise.all(ids.map(async (id) => (await readObject(repository, id, 'blob')).content));
}

/** Empty for anything but a regular file. */
export async function textOf(repository: Repository, entry: Entry | undefined): Promise<string> {
  return entry?.mode.startsWith('100') ? String((await readBlobs(repository, [entry.id]))[0]) : '';
}

/** Files, links, submodules and folders alike. A path that is absent is left out. */
export async function entriesAt(
  repository: Repository,
  treeish: string,
  paths: readonly string[],
): Promise<Map<string, Entry>> {
  const root = await readTree(repository, treeish);
  const found = new Map<string, Entry>();
  for (const path of paths) {
    const [first = '', ...rest] = rawPath(path).split('/');
    let entry = root.get(first);
    for (const name of rest) entry = (await childrenOf(repository, entry)).get(name);
    if (entry) found.set(path, entry);
  }
  return found;
}

/** The same request always gives the same commit, so a step that is repeated makes nothing new. */
export async function commitTree(
  repository: Repository,
  request: { tree: string; parents: readonly string[]; message: string },
): Promise<string> {
  const parents = await Promise.all(request.parents.map((parent) => readCommit(repository, parent)));
  const signature = `${IDENTITY.name} <${IDENTITY.email}> ${Math.max(0, ...parents.map(({ time }) => time)) + 1} +0000`;
  const lines = [
    `tree ${await treeOf(repository, request.tree)}`,
    ...parents.map(({ id }) => `parent ${id}`),
    `author ${signature}`,
    `committer ${signature}`,
    '',
    request.message.replaceAll('\0', '').trimEnd(),
    '',
  ];
  const batch = new ObjectBatch(repository);
  const id = batch.add('commit', Buffer.from(lines.join('\n')));
  await batch.flush();
  return id;
}
