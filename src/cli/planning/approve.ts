import { basename, dirname, join } from 'node:path';
import { findHome, type Home } from '../../config/home.js';
import { Refusal } from '../../model/errors.js';
import { type Plan, slicesOf } from '../../model/plan.js';
import { listed, shellQuote } from '../../model/text.js';
import { draftFolderIn } from '../../planning/draft-folder.js';
import { editedBriefWarning } from '../../planning/edited-brief.js';
import { isCancelled, knownPlan } from '../../planning/journal.js';
import { approveWithoutDrafts, grantNameOf, refuseLateApproval } from '../../planning/program.js';
import { summaryOf } from '../../planning/summary.js';
import { openStore } from '../../store/store.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJson } from '../output.js';
import { type Approved, approveAll, confirmSigning } from '../owner/approve.js';
import { writeGrant } from '../owner/grant.js';
import { type SigningOptions, signStatement } from '../owner/sign.js';
import { readChanges } from '../work/read-changes.js';

type Options = CommonOptions & SigningOptions & { merge: boolean; yes?: boolean };

export async function approve(id: string, options: Options): Promise<void> {
  const home = findHome(options.home);
  const store = openStore(home.database);
  const plan = knownPlan(store, id);
  if (plan.phase !== 'drafted' && plan.phase !== 'running') {
    throw new Refusal(`${id} is ${plan.phase}, so it has no drafts to approve.`, {
      fix: `See where it stands: relay program show ${id}`,
    });
  }
  const edited = await editedBriefWarning(home, plan);
  if (edited) note(`Warning: ${edited}`);
  const files = plan.drafts.map(({ file }) => join(draftFolderIn(home, dirname(file)), basename(file)));
  if (options.merge && files.length > 0)
    note('Each of these will be merged once it has passed. --no-merge leaves that to you.');
  const approved = files.length > 0 ? await approveAll(home, files, options) : [];
  if (files.length === 0 && plan.phase === 'drafted')
    approveWithoutDrafts(store, plan, await signBrief(home, plan, options));
  if (isCancelled(store, id)) {
    await readChanges(home, store, { inbox: true, branches: false });
    refuseLateApproval(store, id);
  }
  const grant = options.merge ? await grantMerges(home, grantNameOf(plan), approved, options) : undefined;
  await readChanges(home, store, { inbox: true, branches: false });

  const summary = summaryOf(store, knownPlan(store, id));
  if (options.json) return printJson({ ...summary, approved, grant: grant ?? null });
  if (grant) print(`To stop the merges: rm ${shellQuote(grant)}`);
  print(`${id} is ${summary.state}. \`relay daemon\` does the rest.`);
}

/** A revised brief may only drop slices or change what counts as done. That is the owner's to sign too. */
async function signBrief(home: Home, { id, sha256, folder, frozen }: Plan, options: Options): Promise<string> {
  const slices = slicesOf(frozen).map(({ spec }) => spec.id);
  note(`The revised brief, in ${folder}, has no new draft. Its slices are ${listed(slices, 50)}.`);
  await confirmSigning('Sign this brief?', options);
  return String((await signStatement(home, 'brief-approval', { plan: id, sha256: sha256 as string }, options)).signed);
}

/** The grant names each spec by its hash, so it opens the gate for nothing else. */
async function grantMerges(
  home: Home,
  name: string,
  approved: Approved[],
  options: SigningOptions,
): Promise<string | undefined> {
  const risky = approved.filter(({ risk }) => risk === 'high').map(({ id }) => id);
  if (risky.length > 0) note(`No grant covers high risk, so \`relay merge\` is yours to run for ${listed(risky)}.`);
  const specs = approved.filter(({ risk }) => risk !== 'high').map(({ sha256 }) => sha256);
  if (specs.length === 0) return undefined;
  const terms = { name, scope: ['**'], specs };
  return (await writeGrant(home, { ...terms, risk: ['low', 'default'], gates: ['merge'] }, options)).file;
}
