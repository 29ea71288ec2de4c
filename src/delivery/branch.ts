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
  const { repository, commit, ours } = request;
  const branch = branchOf(request.specId);
  const from = await ownerTip(repository, branch);
  if (from && from !== commit && !ours.includes(from)) {
    throw new Refusal(`${branch} is at ${from}, a commit that Relay did not put there.`, {
      fix: `Rename or delete that branch, then run \`relay retry ${request.specId}\`.`,
    });
  }
  await moveOwnerBranch(repository, { branch, to: commit, from });
  return branch;
}
