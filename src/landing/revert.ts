import { baseAt } from '../delivery/base.js';
import { acceptedTips } from '../delivery/known-tips.js';
import { commitOnce } from '../git/commit.js';
import { readCommit, treeOf } from '../git/objects.js';
import { rebuildOn } from '../git/rebuild.js';
import { withLease } from '../jobs/lease.js';
import type { Config } from '../model/config.js';
import { Refusal } from '../model/errors.js';
import { inert } from '../model/forge-text.js';
import { specSubject } from '../model/journal.js';
import type { SpecRecord } from '../model/spec-record.js';
import { paragraphs } from '../model/spec-text.js';
import { fenced, listed, oneLine } from '../model/text.js';
import { demandForgeConsent, demandUnmoved } from './branch-gate.js';
import type { Landing } from './context.js';
import { BRANCHES_LEASE } from './context.js';
import { examine } from './examine.js';
import { land } from './land.js';
import { recogniseMerges, recordReverted } from './merged.js';
import { offerCommit } from './offer.js';
import { knownPull } from './propose.js';
import type { Series } from './records.js';
import { sealClearance, subjectOf } from './records.js';

const SERIES: Series = { kind: 'revert', name: 'merge' };
/** The spec that the open pull request backs out. */
const OFFERED = 'revert-offered';

/** Backs a merged spec's change out of the integration branch, through the tests, CI and a review. The caller holds PROMOTION_LEASE. */
export async function revert(landing: Landing, id: string): Promise<void> {
  const { store, config, repository, forge } = landing;
  const tips = await acceptedTips(landing, forge);
  await recogniseMerges(landing, tips);
  await settleRevert(landing);
  const record = store.spec(id) as SpecRecord;
  if (record.state === 'cancelled' && record.reverted) return;
  if (record.state !== 'merged')
    throw new Refusal(`${id} is ${record.state}, and only merged work is reverted.`, {
      fix: `\`relay dismiss ${id}\` gives it up.`,
    });

  const [target, work] = [config.integration, await readCommit(repository, record.commit as string)];
  const { commit: base, branch } = await baseAt(landing, tips);
  const { tree, conflicts } = await rebuildOn(repository, {
    oldBase: work.id,
    commit: record.base as string,
    newBase: base,
  });
  if (conflicts.length > 0) {
    throw new Refusal(
      `Later work on ${branch} builds on ${id}, in ${listed(conflicts.map((path) => oneLine(path)))}. Nothing was changed.`,
      {
        fix: 'Revert that work first, or write a spec that takes the change out.',
      },
    );
  }
  if (tree === (await treeOf(repository, base)))
    return recordReverted(landing, id, base, `${branch} no longer holds its change.`);

  const title = `Revert "${work.message.split('\n')[0]}"`;
  const landed = store.last({ subject: specSubject(id), type: 'merged' })?.data.commit;
  const message = paragraphs(title, `This reverts commit ${landed}.`, `Relay-Revert: ${id}`);
  const commit = await commitOnce(repository, config.commits, { tree, parents: [base], message });
  const brief = revertBrief(config, record);
  const checks = await examine(
    landing,
    { kind: 'revert', base, commit, test: true, brief, insist: true },
    `relay revert ${id}`,
  );
  const account = [`Backs \`${id}\` out. Relay's own run of the tests passed on ${commit}.`];
  const pull = await offerCommit(landing, {
    series: SERIES,
    head: 'relay/_revert',
    commit,
    title: inert(oneLine(title, 150)),
    account,
    checks,
    insist: true,
  });
  if (forge.hosted) setOffered(landing, id);
  const ci = await demandForgeConsent(landing, pull, commit, target);
  await withLease(landing, BRANCHES_LEASE, async () => {
    // Where the forge had no integration branch, the offer has made it.
    const from = tips.integration ?? (forge.hosted ? tips.main : undefined);
    await demandUnmoved(landing, { ...tips, integration: from }, `relay revert ${id}`);
    const facts = { commit, target, base, by: 'owner', reviewed: checks.details.reviewed, ci: ci.reason } as const;
    await sealClearance(landing, SERIES, { ...facts, evidence: checks.path, pull_request: pull.url }, undefined);
    const merged = await land(landing, 'integration', { pull, commit, from, title });
    recordReverted(landing, id, merged, `It was reverted on ${target}, by ${merged.slice(0, 12)}.`);
    setOffered(landing, '');
  });
}

/** No grant covers a revert, so one that the command leaves open waits for the owner. */
export function noteOpenRevert({ store }: Landing, id: string): void {
  if (store.mark(OFFERED) !== id) return;
  const url = store.last({ subject: subjectOf(SERIES), type: 'proposed' })?.data.url;
  const detail = `${url} backs it out, and is not merged yet. To keep the change, close that.`;
  store.setFoundNeed(specSubject(id), { code: 'cannot_land', detail, commands: [`relay revert ${id} --wait 20m`] });
}

/** Hears that a person has merged or closed the revert's pull request. The caller holds PROMOTION_LEASE. */
export async function settleRevert(landing: Landing): Promise<void> {
  const id = landing.store.mark(OFFERED);
  const pull = id && (await knownPull(landing, subjectOf(SERIES)));
  if (!pull || pull.state === 'open') return;
  const commit = pull.mergeCommit ?? (pull.commit as string);
  if (pull.state === 'merged') recordReverted(landing, id, commit, `It was reverted on the forge, by ${pull.url}.`);
  setOffered(landing, '');
}

/** There is one pull request for reverts, so each takes the place of the last. */
function setOffered({ store }: Landing, id: string): void {
  const last = store.mark(OFFERED);
  if (last && last !== id) store.setFoundNeed(specSubject(last), undefined);
  store.setMark(OFFERED, id);
}

function revertBrief({ integration }: Config, { id, inbox }: SpecRecord): string {
  return paragraphs(
    '## A revert',
    `The owner has decided to back this spec out of ${integration}, with its tests. Whether that is wise is not yours to judge. The remaining tests pass.`,
    fenced(`${id}: ${oneLine(inbox.goal ?? '', 2000)}`),
    '## Criteria',
    '0. The diff takes out that change and nothing else, and no remaining code depends on what it takes out.',
  );
}
