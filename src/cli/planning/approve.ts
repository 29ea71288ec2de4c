import { basename, dirname, join } from 'node:path';
import { findHome, type Home } from '../../config/home.js';
import { Refusal } from '../../model/errors.js';
import { listed, shellQuote } from '../../model/text.js';
import { draftFolderIn } from '../../planning/draft-folder.js';
import { editedBriefWarning } from '../../planning/edited-brief.js';
import { isCancelled, knownPlan } from '../../planning/journal.js';
import { approveWithoutDrafts, refuseLateApproval } from '../../planning/program.js';
import { summaryOf } from '../../planning/summary.js';
import { openStore } from '../../store/store.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJson } from '../output.js';
import { type Approved, approveAll } from '../owner/approve.js';
import { writeGrant } from '../owner/grant.js';
import type { SigningOptions } from '../owner/sign.js';
import { readInbox } from '../work/read-inbox.js';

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
  // A lone spec is merged like any other; slices must merge for the next to start.
  const merges = options.merge && Boolean(plan.frozen?.brief);
  if (merges) note('Each of these will be merged once it has passed. --no-merge leaves that to you.');
  const edited = await editedBriefWarning(home, plan);
  if (edited) note(`Warning: ${edited}`);
  const files = plan.drafts.map(({ file }) => join(draftFolderIn(home, dirname(file)), basename(file)));
  const approved = files.length > 0 ? await approveAll(home, files, options) : [];
  if (isCancelled(store, id)) {
    await readInbox(home, store);
    refuseLateApproval(store, id);
  }
  approveWithoutDrafts(store, id);
  const grant = merges ? await grantMerges(home, `program-${id}.${plan.draftings}`, approved, options) : undefined;
  await readInbox(home, store);

  const summary = summaryOf(store, knownPlan(store, id));
  if (options.json) return printJson({ ...summary, approved, grant: grant ?? null });
  if (grant) print(`To stop the merges: rm ${shellQuote(grant)}`);
  print(`${id} is ${summary.state}. \`relay daemon\` does the rest.`);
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
