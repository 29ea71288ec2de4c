import { existsSync, lstatSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { InputError, Refusal } from '../model/errors.js';
import { oneLine, shellQuote } from '../model/text.js';
import { readCommit } from './objects.js';
import type { OwnerRepository } from './owner.js';
import { packOf } from './pack.js';
import { porcelain } from './porcelain.js';
import { ownerOf, type Repository } from './repository.js';
import { GitError } from './run.js';
import { isObjectId } from './store.js';

/** What git would read as a revision's suffix, or would not have in a ref. */
const NOT_A_BRANCH = /^$|[\p{Cc} ~^:?*[\\]|\.\.|@\{/u;

/** A rebase or bisection detaches HEAD, and will return to the branch named in one of these. */
const BRANCH_IN_USE = ['rebase-merge/head-name', 'rebase-apply/head-name', 'BISECT_START'];

function refOf(branch: string): string {
  if (NOT_A_BRANCH.test(branch)) throw new InputError(`"${oneLine(branch)}" cannot be the name of a branch.`);
  return `refs/heads/${branch}`;
}

export async function ownerTip(repository: Repository, branch: string): Promise<string | undefined> {
  return (await ownerOf(repository).reader.read(refOf(branch)))?.id;
}

/** The one that is checked out comes first, then the newest. */
export async function ownerBranches({ dir }: OwnerRepository): Promise<string[]> {
  const options = ['--list', '--no-color', '--no-column', '--sort=-committerdate', '--sort=-HEAD'];
  const { all, current, detached } = await porcelain({ workTree: dir }, (git) => git.branch(options));
  return all.filter((name) => !detached || name !== current);
}

/** The owner's worktree that has `branch` checked out. */
export async function worktreeOf(repository: Repository, branch: string): Promise<string | undefined> {
  const { dir } = ownerOf(repository);
  const listing = await porcelain({ workTree: dir }, (git) => git.raw('worktree', 'list', '--porcelain', '-z'));
  const worktrees = listing.split('\0\0').map((entry) => entry.split('\0'));
  return worktrees.find((lines) => lines.includes(`branch ${refOf(branch)}`))?.[0]?.slice('worktree '.length);
}

/** In any of the owner's worktrees. */
export async function isCheckedOut(repository: Repository, branch: string): Promise<boolean> {
  const { commonDir } = ownerOf(repository);
  const ref = refOf(branch);
  const linked = join(commonDir, 'worktrees');
  const gitDirs = [commonDir, ...(existsSync(linked) ? readdirSync(linked).map((name) => join(linked, name)) : [])];
  const read = (names: string[]): string[] =>
    gitDirs
      .flatMap((dir) => names.map((name) => join(dir, name)))
      .filter(existsSync)
      .map((file) => readFileSync(file, 'utf8').trim());
  if (read(BRANCH_IN_USE).some((name) => name === ref || name === branch)) return true;
  // Git is asked unless each HEAD is plainly detached or on another branch. With reftable, none is.
  const isElsewhere = (head: string): boolean => {
    const other = /^ref: (refs\/heads\/.+)$/.exec(head)?.[1];
    if (!other) return isObjectId(head);
    if (other === ref || other.endsWith('/.invalid')) return false;
    const file = join(commonDir, other);
    return !statSync(file, { throwIfNoEntry: false })?.isFile() || isObjectId(readFileSync(file, 'utf8').trim());
  };
  const heads = read(['HEAD']);
  const noLinks = gitDirs.every((dir) => lstatSync(join(dir, 'HEAD'), { throwIfNoEntry: false })?.isFile());
  if (noLinks && heads.every(isElsewhere)) return false;
  return (await worktreeOf(repository, branch)) !== undefined;
}

/** Compare-and-swap; `from: undefined` creates the branch. Harmless to repeat. */
export async function moveOwnerBranch(
  repository: Repository,
  { branch, to, from }: { branch: string; to: string; from: string | undefined },
): Promise<void> {
  if ((await ownerTip(repository, branch)) === to) return;
  const [checkedOut] = await Promise.all([isCheckedOut(repository, branch), copyToOwner(repository, to)]);
  if (checkedOut) throw await checkedOutRefusal(repository, branch);
  try {
    await ownerOf(repository).git(['update-ref', '--no-deref', '-m', 'relay', refOf(branch), to, from ?? '']);
  } catch (error) {
    const tip = await ownerTip(repository, branch);
    if (tip === to) return;
    if (tip !== from) {
      throw new Refusal(`${branch} has moved: it is at ${tip ?? 'no commit'}, not ${from ?? 'absent'}.`, {
        fix: 'Relay left it alone. Look at the branch, then try again.',
      });
    }
    const obstacle = error instanceof GitError && /'refs\/heads\/(\S+)' exists; cannot create/.exec(error.detail);
    if (!obstacle) throw error;
    throw new Refusal(`Git cannot have a branch ${branch} beside ${obstacle[1]}.`, { fix: `Rename ${obstacle[1]}.` });
  }
}

export async function checkedOutRefusal(repository: Repository, branch: string): Promise<Refusal> {
  const worktree = await worktreeOf(repository, branch);
  return new Refusal(`${branch} is checked out, and Relay never moves a checked-out branch.`, {
    fix: 'Switch that worktree to another branch, or run `git switch --detach` in it.',
    commands: worktree ? [`git -C ${shellQuote(worktree)} switch --detach`] : undefined,
  });
}

/** Compare-and-swap. The caller has seen that it is not checked out. */
export async function deleteOwnerBranch(repository: Repository, branch: string, from: string): Promise<void> {
  await ownerOf(repository).git(['update-ref', '--no-deref', '-d', refOf(branch), from]);
}

export async function copyToOwner(repository: Repository, commit: string): Promise<void> {
  const owner = ownerOf(repository);
  const { parents } = await readCommit(repository, commit);
  const hasParents = (await Promise.all(parents.map((parent) => owner.reader.read(parent)))).every(Boolean);
  const input = await packOf(repository, commit, hasParents ? parents : await sharedTips(repository));
  await owner.git(hasParents ? ['unpack-objects', '-q'] : ['index-pack', '--stdin'], { input });
}

/** The owner's tips that the mirror knows. */
async function sharedTips(repository: Repository): Promise<string[]> {
  const listing = await ownerOf(repository).git([
    'for-each-ref',
    '--format=%(objectname)',
    'refs/heads',
    'refs/remotes',
  ]);
  const tips = [...new Set(listing.toString().split('\n').filter(Boolean))];
  return (await Promise.all(tips.map((tip) => repository.reader.read(tip)))).flatMap((known) => known?.id ?? []);
}

/** By branch, from lines of a commit, a tab and a ref. */
export function tipsIn(listing: string): Map<string, string> {
  return new Map(
    [...listing.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)].map(([, commit = '', branch = '']) => [branch, commit]),
  );
}
