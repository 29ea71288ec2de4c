import { importOwnerCommit, isAncestor } from '../git/base.js';
import { deleteOwnerBranch, moveOwnerBranch, ownerTip, tipsIn } from '../git/branches.js';
import type { Repository } from '../git/repository.js';
import { ownerOf } from '../git/repository.js';
import { Refusal } from '../model/errors.js';
import { moveOwnBranch } from './branch.js';
import type { Forge, Pull, PullRef } from './forge.js';

/** No forge: the owner's own branches, where merging is a fast-forward. */
export function localForge(repository: Repository): Forge {
  const pull = async ({ head, target }: Omit<PullRef, 'number'>): Promise<Pull> => {
    const commit = await ownerTip(repository, head);
    return { number: 0, head, target, state: commit ? 'open' : 'closed', commit };
  };
  const tip = async (branch: string): Promise<string | undefined> => {
    const commit = await ownerTip(repository, branch);
    return commit && importOwnerCommit(repository, commit);
  };
  return {
    hosted: false,
    tips: (...branches) => Promise.all(branches.map(tip)),
    push: (branch, commit, ours) => moveOwnBranch(repository, branch, commit, ours),
    async branches(prefix): Promise<Map<string, string>> {
      const listing = await ownerOf(repository).git([
        'for-each-ref',
        '--format=%(objectname)%09%(refname)',
        `refs/heads/${prefix}`,
      ]);
      return tipsIn(String(listing));
    },
    deleteBranch: (branch, from) => deleteOwnerBranch(repository, branch, from),
    propose: pull,
    findEnded: async () => undefined,
    pull,
    close: async () => {},
    markPassed: async () => {},
    ci: async () => ({ state: 'absent', reason: "With no forge, Relay's own run of the tests stands in.", checks: [] }),
    outputOf: async () => undefined,
    changeRequests: async () => [],
    async merge({ pull: { target }, commit, from }): Promise<string> {
      if (from && !(await isAncestor(repository, from, commit))) {
        throw new Refusal(`${target} has commits that ${commit} lacks.`, { fix: 'Try again.' });
      }
      await moveOwnerBranch(repository, { branch: target, to: commit, from });
      return commit;
    },
  };
}
