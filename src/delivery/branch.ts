import { moveOwnerBranch, ownerTip } from '../git/branches.js';
import type { Repository } from '../git/repository.js';
import { Refusal } from '../model/errors.js';
import type { SpecRecord } from '../model/spec-record.js';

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
  const { repository, specId, commit, ours } = request;
  const branch = branchOf(specId);
  const from = await demandReplaceable(repository, specId, [...ours, commit]);
  await moveOwnerBranch(repository, { branch, to: commit, from });
  return branch;
}

/** Gives the tip of the spec's branch, unless that is someone else's commit. */
export async function demandReplaceable(
  repository: Repository,
  specId: string,
  ours: readonly string[],
): Promise<string | undefined> {
  const tip = await ownerTip(repository, branchOf(specId));
  if (tip && !ours.includes(tip)) throw addedByHand(specId, tip);
  return tip;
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

/** A commit on a spec's branch is someone's work on it. */
export function addedByHand(specId: string, commit: string): Refusal {
  const submit = `relay submit ${specId} --commit ${commit}`;
  return new Refusal(`${branchOf(specId)} is at ${commit}, a commit that Relay did not put there.`, {
    fix: `Relay will neither merge nor discard it. To put it through the gates, run \`${submit}\`. Or rename that branch.`,
    commands: [submit, `relay dismiss ${specId}`],
  });
}

export function foreignCommit(branch: string, commit: string): Refusal {
  return new Refusal(`${branch} is at ${commit}, a commit that Relay did not put there.`, {
    fix: 'Relay will neither merge nor discard it. Rename or delete that branch.',
  });
}

/** The commits whose place a spec's new work may take on its branch. */
export function replaceable({ delivered, submitted }: Pick<SpecRecord, 'delivered' | 'submitted'>): string[] {
  return submitted ? [...delivered, submitted] : delivered;
}
