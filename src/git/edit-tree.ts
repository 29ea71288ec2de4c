import { InputError } from '../model/errors.js';
import type { Repository } from './repository.js';
import { ObjectBatch } from './store.js';
import { childrenOf, type Entry, MODE, type RawPath, rawPath, readTree, serializeTree, type Tree } from './tree.js';

export type Edit =
  | { path: string; mode: string; id: string }
  | { path: string; content: string | Uint8Array; mode?: string }
  | { path: string; remove: true };

interface Step {
  names: RawPath[];
  entry: Entry | undefined;
}

/**
 * Reads and writes only the folders on the way to an edit. The last edit of a path counts; removals apply first, so a
 * file may take a folder's place and the reverse. Folders left empty go.
 */
export async function editTree(repository: Repository, treeish: string, edits: readonly Edit[]): Promise<string> {
  const batch = new ObjectBatch(repository);
  const steps = [...new Map(edits.map((edit) => [edit.path, edit])).values()].map((edit) => toStep(batch, edit));
  const root = await applySteps(batch, await readTree(repository, treeish), steps, 0);
  const id = batch.add('tree', serializeTree(root));
  await batch.flush();
  return id;
}

function toStep(batch: ObjectBatch, edit: Edit): Step {
  const names = rawPath(edit.path).split('/');
  if (names.some((name) => /^(\.{0,2}|\.git)$|\0/i.test(name))) {
    throw new InputError(`${JSON.stringify(edit.path)} cannot be a path in a repository.`);
  }
  if ('remove' in edit) return { names, entry: undefined };
  const id = 'content' in edit ? batch.add('blob', Buffer.from(edit.content)) : edit.id;
  return { names, entry: { mode: (edit.mode ?? MODE.file).padStart(6, '0'), id } };
}

async function applySteps(batch: ObjectBatch, before: Tree, steps: Step[], depth: number): Promise<Tree> {
  const tree = new Map(before);
  const deeper = new Map<RawPath, Step[]>();
  for (const step of steps) {
    const name = step.names[depth] as RawPath;
    if (step.names.length > depth + 1) deeper.get(name)?.push(step) ?? deeper.set(name, [step]);
    else if (step.entry) tree.set(name, step.entry);
    else tree.delete(name);
  }
  for (const [name, inner] of deeper) {
    const folder = await applySteps(batch, await childrenOf(batch.repository, tree.get(name)), inner, depth + 1);
    if (folder.size > 0) tree.set(name, { mode: MODE.folder, id: batch.add('tree', serializeTree(folder)) });
    else if (tree.get(name)?.mode === MODE.folder) tree.delete(name);
  }
  return tree;
}
