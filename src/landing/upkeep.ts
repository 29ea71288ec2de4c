import { baseAt, type Tips } from '../delivery/base.js';
import { combine } from '../delivery/history.js';
import { isAncestor } from '../git/base.js';
import { commitOnce } from '../git/commit.js';
import { treeOf } from '../git/objects.js';
import { withLease } from '../jobs/lease.js';
import { NotYet, Refusal } from '../model/errors.js';
import { listed, oneLine } from '../model/text.js';
import { demandForgeConsent, demandUnmoved } from './branch-gate.js';
import { BRANCHES_LEASE, type Landing } from './context.js';
import { examine } from './examine.js';
import { land } from './land.js';
import { offerCommit } from './offer.js';
import { type Series, sealClearance, subjectOf } from './records.js';

const SERIES: Series = { kind: 'upkeep', name: 'merge' };

/** Whether each branch has something that the other lacks. Otherwise the next base already holds all of main. */
export async function hasDiverged(landing: Landing, tips: Tips): Promise<boolean> {
  const { repository, forge } = landing;
  const { commit } = await baseAt(landing, tips);
  if (await isAncestor(repository, tips.main, commit)) return false;
  if (!forge.hosted) return true;
  // Where a forge squashes, the integration branch comes to hold main's changes, and never its commits.
  const { tree, conflicts } = await combine(repository, tips.main, commit);
  return conflicts.length > 0 || tree !== (await treeOf(repository, commit));
}

/** Brings a main that has moved on its own into the integration branch, through the tests and CI. No agent takes part. */
export async function bringInMain(landing: Landing, tips: Tips, insist: boolean): Promise<void> {
  const { config, repository, forge, store } = landing;
  const { main, integration } = tips as Record<keyof Tips, string>;
  const target = config.integration;
  const title = `Merge ${config.main} into ${target}`;
  const { tree, conflicts } = await combine(repository, main, integration);
  if (conflicts.length > 0) {
    throw new Refusal(`${config.main} conflicts with ${target} in ${listed(conflicts.map((path) => oneLine(path)))}.`, {
      fix: `${title} yourself${forge.hosted ? ', by pull request' : ''}.`,
      commands: [],
    });
  }
  const commit = await commitOnce(repository, config.commits, { tree, parents: [integration, main], message: title });
  const checks = await examine(landing, { kind: 'upkeep', base: integration, commit, test: true, insist }).catch(
    (error: unknown) => {
      if (!(error instanceof Refusal) || error instanceof NotYet) throw error;
      throw new Refusal(`${config.main} cannot be brought into ${target}. ${error.message}`, {
        fix: error.fix,
        commands: error.commands,
      });
    },
  );
  const account = [`\`${config.main}\` has moved on its own. Relay's own run of the tests passed on ${commit}.`];
  const pull = await offerCommit(landing, {
    series: SERIES,
    head: 'relay/_main',
    commit,
    title,
    account,
    checks,
    insist,
  });
  const ci = await demandForgeConsent(landing, pull, commit, target);
  await withLease(landing, BRANCHES_LEASE, async () => {
    await demandUnmoved(landing, tips);
    const facts = { commit, target, base: integration, by: 'upkeep', reviewed: false, ci: ci.reason } as const;
    await sealClearance(landing, SERIES, { ...facts, evidence: checks.path, pull_request: pull.url }, undefined);
    const merged = await land(landing, 'integration', { pull, commit, from: integration, title });
    store.append(subjectOf(SERIES), 'brought_in', { main, commit: merged });
  });
  landing.tell(`${config.main} had moved, and is now merged into ${target}.`);
}
