import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { execa } from 'execa';
import { ownerOf, type Repository } from '../git/repository.js';
import { InputError } from '../model/errors.js';
import { oneLine } from '../model/text.js';

/** One of the owner's worktrees. */
export interface Checkout {
  top: string;
  head: string;
  branch: string | null;
}

/** Git with the owner's own settings, since their excludes and line ends decide what a working tree holds. */
export async function ownGit(
  dir: string,
  args: string[],
  options: { env?: Record<string, string>; input?: string } = {},
): Promise<string> {
  const settings = [
    '-c',
    'core.hooksPath=/dev/null',
    '-c',
    'core.splitIndex=false',
    '--no-optional-locks',
    '--literal-pathspecs',
  ];
  const { failed, stdout, stderr } = await execa('git', ['-C', dir, ...settings, ...args], {
    input: '',
    ...options,
    reject: false,
  });
  if (failed) throw new InputError(`git ${args[0]} failed in ${dir}: ${oneLine(stderr, 400)}`);
  return stdout;
}

/** The worktree that `dir` is in. From outside any, the owner's main one. */
export async function checkoutAt(repository: Repository, dir: string): Promise<Checkout> {
  const owner = ownerOf(repository);
  const place = ['rev-parse', '--path-format=absolute', '--show-toplevel', '--git-common-dir'];
  const [top = owner.dir, commonDir = owner.commonDir] = await ownGit(dir, place).then(
    (text) => text.split('\n'),
    () => [],
  );
  if ((await realpath(commonDir)) !== (await realpath(owner.commonDir))) {
    throw new InputError(`${top} is not a worktree of ${owner.dir}, which this home is for.`, {
      fix: 'Run `relay init` here, or name its home with --home.',
    });
  }
  const head = await ownGit(top, ['rev-parse', '--verify', 'HEAD']).catch(() => {
    throw new InputError(`${top} has no commits yet.`, {
      fix: 'Make a first commit: `git commit --allow-empty -m Start`.',
    });
  });
  return { top, head, branch: (await ownGit(top, ['branch', '--show-current'])) || null };
}

/** `HEAD` and its like, as the worktree that this process is in has them. Any other name is the same in all. */
export async function inThisWorktree(repository: Repository, revision: string): Promise<string> {
  if (!/^(HEAD\b|@|[A-Z_]+_HEAD\b)/.test(revision)) return revision;
  const resolved = async ({ top }: Checkout): Promise<string> =>
    ownGit(top, ['rev-parse', '--verify', '--end-of-options', revision]);
  return checkoutAt(repository, process.cwd())
    .then(resolved)
    .catch(() => revision);
}

/** The paths that are changed or new, and not committed, in any worktree that has `branch` checked out. */
export async function uncommittedOn(repository: Repository, branch: string): Promise<string[]> {
  const listing = await ownGit(ownerOf(repository).dir, ['worktree', 'list', '--porcelain', '-z']);
  const holder = listing
    .split('\0\0')
    .map((entry) => entry.split('\0'))
    .find((lines) => lines.includes(`branch refs/heads/${branch}`));
  const dir = holder?.[0]?.slice('worktree '.length);
  if (!dir || !existsSync(dir)) return [];
  const status = await ownGit(dir, ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=normal']);
  return status
    .split('\0')
    .filter(Boolean)
    .map((entry) => entry.slice(3));
}
