import { moveOwnerBranch, ownerTip } from '../git/branches.js';
import type { Repository } from '../git/repository.js';
import { Refusal } from '../model/errors.js';

export function branchOf(specId: string): string {
  return `relay/${specId}`;
}

/** Puts passing work on the spec's branch in the owner's repository. `ours` are the commits that Relay may replace. */
export async function deliverBranch(request: {
  repository: Repository;
  specId: string;
  commit: string;
  ours: readonly string[];
}): Promise<string> {
  const branch = branchOf(request.specId);
  await moveOwnBranch(request.repository, branch, request.commit, request.ours);
  return branch;
}

export async function moveOwnBranch(
  repository: Repository,
  branch: string,
  commit: string,
  ours: readonly string[],
): Promise<void> {
  const from = await ownerTip(repository, branch);
  if (from && from !== commit && !ours.includes(from)) throw foreignCommit(branch, from);
  await moveOwnerBranch(repository, { branch, to: commit, from });
}

export function foreignCommit(branch: string, commit: string): Refusal {
  return new Refusal(`${branch} is at ${commit}, a commit that Relay did not put there.`, {
    fix: 'Relay will neither merge nor discard it. Rename or delete that branch.',
  });
}
