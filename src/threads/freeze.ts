import { createReadStream, existsSync } from 'node:fs';
import { copyFile, mkdir, mkdtemp, realpath, rm, stat, utimes } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { importOwnerCommit, mergeBase } from '../git/base.js';
import { commitTree } from '../git/objects.js';
import { ownerOf, type Repository } from '../git/repository.js';
import { InputError } from '../model/errors.js';
import type { Work } from '../model/thread.js';
import { type Checkout, ownGit } from './checkout.js';

export interface Choice {
  staged?: boolean;
  /** A path, a commit or a range. With none, the working tree. */
  subject?: string;
}

/** `uncommitted`: the base is only HEAD, so an open thread's own base may stand in. */
export type Frozen = Pick<Work, 'base' | 'commit' | 'paths'> & { uncommitted: boolean };

/** Copies the subject into Relay's mirror as a commit. The owner's tree, index and objects stay as they are. */
export async function freeze(repository: Repository, checkout: Checkout, { staged, subject }: Choice): Promise<Frozen> {
  if (staged && subject) throw new InputError('Give --staged or a subject, not both.');
  if (subject && !existsSync(subject)) return { ...(await range(repository, checkout, subject)), uncommitted: false };
  const base = await importOwnerCommit(repository, checkout.head);
  const paths = subject ? [await pathWithin(checkout, subject)] : undefined;
  const add = staged
    ? undefined
    : paths
      ? ['add', ...(await forceFor(subject as string)), '--', ...paths]
      : ['add', '--all'];
  const tree = await snapshot(repository, checkout, add);
  const commit = await commitTree(repository, { tree, parents: [base], message: 'Frozen for review' });
  return { base, commit, paths, uncommitted: true };
}

/** An ignored file that is named is wanted. What a named folder ignores is not. */
async function forceFor(path: string): Promise<string[]> {
  return (await stat(path)).isDirectory() ? [] : ['--force'];
}

async function pathWithin({ top }: Checkout, given: string): Promise<string> {
  const path = relative(top, await realpath(given));
  if (path && path !== '..' && !path.startsWith('../')) return path;
  throw new InputError(`${given} is not a file or folder within ${top}.`, {
    fix: 'Name one inside the repository; it need not be committed.',
  });
}

async function range(
  repository: Repository,
  { top }: Checkout,
  subject: string,
): Promise<Pick<Work, 'base' | 'commit'>> {
  const [, from = `${subject}^`, to = subject] = /^(.*?)\.{2,3}(.*)$/.exec(subject) ?? [];
  const commitOf = async (revision: string): Promise<string> => {
    const id = await ownGit(top, ['rev-parse', '--verify', '--end-of-options', `${revision || 'HEAD'}^{commit}`]).catch(
      () => {
        throw new InputError(`${subject} is not a path, a commit with a parent, or a range.`, {
          fix: 'For example: relay review main..HEAD',
        });
      },
    );
    return importOwnerCommit(repository, id);
  };
  const commit = await commitOf(to);
  const base = await mergeBase(repository, await commitOf(from), commit);
  if (!base) throw new InputError(`The two ends of ${subject} share no history.`);
  return { base, commit };
}

/** The tree of a copy of the index, after `add`. New objects go to a folder of their own, and from there to the mirror. */
async function snapshot(repository: Repository, { top, head }: Checkout, add: string[] | undefined): Promise<string> {
  const scratch = await mkdtemp(join(tmpdir(), 'relay-review-'));
  try {
    const env = {
      GIT_INDEX_FILE: join(scratch, 'index'),
      GIT_OBJECT_DIRECTORY: join(scratch, 'objects'),
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(ownerOf(repository).commonDir, 'objects')),
    };
    await mkdir(env.GIT_OBJECT_DIRECTORY);
    await copyIndex(top, env.GIT_INDEX_FILE);
    if (add) await ownGit(top, add, { env });
    const tree = await ownGit(top, ['write-tree'], { env });
    const pack = join(scratch, 'objects', 'frozen');
    const name = await ownGit(top, ['pack-objects', '--quiet', '--revs', pack], {
      env,
      input: `${tree}\n^${head}^{tree}\n`,
    });
    await repository.git(['unpack-objects', '-q'], { input: createReadStream(`${pack}-${name}.pack`) });
    return tree;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** Git reads a file that is as new as the index, and trusts the size and time of any other. So the copy is no newer. */
async function copyIndex(top: string, copy: string): Promise<void> {
  const index = resolve(top, await ownGit(top, ['rev-parse', '--git-path', 'index']));
  const written = Math.floor((await stat(index)).mtimeMs / 1000);
  await copyFile(index, copy);
  await utimes(copy, written, written);
}
