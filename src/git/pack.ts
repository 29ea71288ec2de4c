import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { readCommit } from './objects.js';
import type { Repository } from './repository.js';
import { streamGit } from './run.js';
import { smallPack } from './small-pack.js';

/** The objects of `commit`'s history, less what the commits in `known` bring, and no others. */
export async function packOf(repository: Repository, commit: string, known: string[]): Promise<Buffer | Readable> {
  const { id, parents } = await readCommit(repository, commit);
  const args = ['pack-objects', '--revs', '--stdout', '--quiet', '--delta-base-offset'];
  const input = `${[id, ...known.map((other) => `^${other}`)].join('\n')}\n`;
  if (known.length === 0 || parents.join() !== known.join()) {
    return streamGit([`--git-dir=${repository.mirror}`], args, input);
  }
  // A candidate's pack is wanted three times: for the evidence, the grader and the owner.
  return repository.memo.packs.get(input, async () => {
    const small = parents.length === 1 && (await smallPack(repository, id, parents[0] as string));
    return small || repository.git([...args, '--threads=1'], { input });
  });
}

/** The commits whose parents a shallow clone lacks. */
export async function shallowCommits(repository: Repository): Promise<string[]> {
  const file = join(repository.mirror, 'shallow');
  return existsSync(file) ? (await readFile(file, 'utf8')).split('\n').filter(Boolean) : [];
}

/** Those of them where `commit`'s own history is cut short. */
export async function shallowRoots(repository: Repository, commit: string): Promise<string[]> {
  const shallow = await shallowCommits(repository);
  if (shallow.length === 0) return [];
  const roots = (await repository.text(['rev-list', '--max-parents=0', commit])).split('\n');
  return roots.filter((id) => shallow.includes(id));
}
