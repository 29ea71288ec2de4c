import { execa } from 'execa';
import { copyToOwner, worktreeOf } from '../git/branches.js';
import { Refusal } from '../model/errors.js';
import { oneLine } from '../model/text.js';
import type { Landing } from './context.js';

/**
 * Fast-forwards the worktree that has `main` checked out, where git finds that safe. It runs with the owner's own settings,
 * which its filters and line ends need, but with no hook: a hook in the tree may be an agent's work.
 */
export async function updateCheckout({ repository, config }: Landing, commit: string): Promise<string> {
  const { main } = config;
  const worktree = await worktreeOf(repository, main);
  if (!worktree) throw new Refusal(`${main} is being rebased or bisected.`, { fix: 'Finish that, then try again.' });
  await copyToOwner(repository, commit);
  const merge = [
    'merge',
    '--quiet',
    '--ff-only',
    '--no-autostash',
    '--no-overwrite-ignore',
    '--no-verify-signatures',
    commit,
  ];
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE)$/.test(name)),
  );
  const settings = ['core.hooksPath=/dev/null', 'core.fsmonitor=false', `branch.${main}.mergeOptions=`].flatMap(
    (one) => ['-c', one],
  );
  const { failed, stderr } = await execa('git', ['-C', worktree, ...settings, ...merge], {
    env,
    extendEnv: false,
    stdin: 'ignore',
    reject: false,
  });
  if (!failed) return worktree;
  throw new Refusal(
    `Git would not fast-forward ${main} in ${worktree}, and left it as it was: ${oneLine(stderr, 600)}`,
    {
      fix: 'Commit or stash what is in the way, then run `relay promote --update-checkout` again.',
    },
  );
}
