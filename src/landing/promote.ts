import type { Tips } from '../delivery/base.js';
import type { Pull } from '../delivery/forge.js';
import { contains } from '../delivery/history.js';
import { acceptedTips } from '../delivery/known-tips.js';
import { observeMain } from '../delivery/on-main.js';
import { checkpointToken } from '../evidence/checkpoint.js';
import { isAncestor } from '../git/base.js';
import { isCheckedOut, worktreeOf } from '../git/branches.js';
import { commitOnce } from '../git/commit.js';
import { withLease } from '../jobs/lease.js';
import { NotYet } from '../model/errors.js';
import type { Examination } from '../model/formats.js';
import { shellQuote } from '../model/text.js';
import { demandForgeConsent, demandUnmoved } from './branch-gate.js';
import { BRANCHES_LEASE, type By, demandUnpaused, type Landing } from './context.js';
import { examine } from './examine.js';
import { land } from './land.js';
import { settleTrain } from './land-train.js';
import { recogniseMerges } from './merged.js';
import { pushOwn } from './offer.js';
import { contentsOf, type PromotionContents, promotionGrant } from './promotion-contents.js';
import { promotionBody, promotionBrief } from './promotion-text.js';
import { propose } from './propose.js';
import { describeClearance, type Sealed, type Series, sealClearance, subjectOf } from './records.js';
import { updateCheckout } from './update-checkout.js';
import { bringInMain, hasDiverged } from './upkeep.js';

const SERIES: Series = { kind: 'promotion', name: 'merge' };

export interface Promotion {
  /** `cleared`: every gate is open, but main is checked out, so `command` is left to the owner. */
  state: 'promoted' | 'cleared' | 'nothing';
  message: string;
  commit?: string;
  command?: string;
  reviewed?: boolean;
  /** Within the home. */
  record?: string;
  pull_request?: string;
}

/** Takes the integration branch to main, or throws a Refusal. With `checkout`, a checked-out main follows. The caller holds PROMOTION_LEASE. */
export async function promote(landing: Landing, by: By, { checkout = false } = {}): Promise<Promotion> {
  const { config, forge, repository } = landing;
  await settleTrain(landing);
  const promotion = await promoteTips(landing, by, checkout);
  await observeMain(landing, forge);
  if (!checkout || !forge.hosted || !(await isCheckedOut(repository, config.main))) return promotion;
  const worktree = await updateCheckout(landing, (await acceptedTips(landing, forge)).main).catch((error: unknown) => {
    landing.tell(promotion.message);
    throw error;
  });
  return { ...promotion, message: `${promotion.message} ${worktree} is up to date.` };
}

async function promoteTips(landing: Landing, by: By, checkout: boolean): Promise<Promotion> {
  const { config, forge, repository } = landing;
  let tips = await acceptedTips(landing, forge);
  await recogniseMerges(landing, tips);
  if (!tips.integration || (await contains(repository, tips.main, tips.integration))) {
    return { state: 'nothing', message: `${config.integration} has nothing that ${config.main} lacks.` };
  }
  if (await hasDiverged(landing, tips)) {
    await bringInMain(landing, tips, by === 'owner');
    tips = await acceptedTips(landing, forge);
    if (await hasDiverged(landing, tips)) throw new NotYet(`${config.main} has moved again.`, { fix: 'Try again.' });
  }
  return promoteAt(landing, tips as Record<keyof Tips, string>, by, checkout);
}

async function promoteAt(
  landing: Landing,
  tips: Record<keyof Tips, string>,
  by: By,
  checkout: boolean,
): Promise<Promotion> {
  const { home, config, forge, store, repository } = landing;
  const { main: base, integration } = tips;
  const target = config.main;
  const title = `Promote ${config.integration} to ${target}`;
  const contents: PromotionContents = await contentsOf(landing, base, integration);
  if (by === 'grant') await promotionGrant(landing, contents);

  // After a squash the branches share no recent commit, and a forge would find conflicts between a change and its copy.
  const isAhead = await isAncestor(repository, base, integration);
  const joined = { tree: integration, parents: [base, integration], message: title };
  const commit = isAhead ? integration : await commitOnce(repository, config.commits, joined);
  const branches = { head: isAhead ? config.integration : 'relay/_promotion', target };
  const offer = async (checks?: Sealed<Examination>): Promise<Pull> => {
    if (!forge.hosted) return { ...branches, number: 0, state: 'open' };
    const proposal = {
      ...branches,
      title,
      body: promotionBody(contents, commit, checkpointToken(home, store), checks),
    };
    return propose(landing, {
      subject: subjectOf(SERIES),
      version: `${base} ${commit}`,
      revision: checks?.path,
      proposal: () => proposal,
      settles: (_ended, sameVersion) => sameVersion && (by === 'grant' || checks !== undefined),
      prepare: async (): Promise<void> => {
        if (!isAhead) await pushOwn(landing, subjectOf(SERIES), branches.head, commit);
        if (checks) await forge.markPassed(commit, 'relay/promotion', checks.details.reason);
      },
    });
  };
  // The pull request comes first, since it may be what starts CI.
  await demandForgeConsent(landing, await offer(), commit, target);
  const brief = promotionBrief(config, contents);
  const insist = by === 'owner';
  const checks = await examine(landing, { kind: 'promotion', base, commit, test: !forge.hosted, brief, insist });

  return withLease(landing, BRANCHES_LEASE, async () => {
    demandUnpaused(landing);
    await demandUnmoved(landing, tips);
    const pull = await offer(checks);
    const ci = await demandForgeConsent(landing, pull, commit, target);
    const grant = by === 'grant' ? await promotionGrant(landing, contents) : undefined;
    const { reviewed } = checks.details;
    const facts = { commit, target, base, by, reviewed, ci: ci.reason, evidence: checks.path, pull_request: pull.url };
    const cleared = await sealClearance(landing, SERIES, facts, grant);
    const outcome = { commit, reviewed, record: cleared.path, pull_request: pull.url };
    const how = describeClearance(cleared.details);

    const inUse = !forge.hosted && (await isCheckedOut(repository, target));
    if (inUse && !checkout) {
      const message = `${commit} is cleared for ${target} ${how} ${target} is checked out, so moving it is left to you, or to --update-checkout:`;
      return { state: 'cleared', message, command: await fastForwardCommand(landing, commit), ...outcome };
    }
    // Once the checkout has moved, the branch is where it is to go.
    if (inUse) await updateCheckout(landing, commit);
    const merged = await land(landing, 'main', { pull, commit, from: base, title });
    const message = `${commit} is promoted to ${target} ${how}`;
    const notice = by === 'grant' ? ({ event: 'passed', about: 'promotion', message } as const) : undefined;
    store.append(subjectOf(SERIES), 'promoted', { commit, merged }, notice);
    return { state: 'promoted', message, ...outcome };
  });
}

/** It names the commit, not the branch, which may have moved by the time that it is run. */
async function fastForwardCommand({ repository, config }: Landing, commit: string): Promise<string> {
  const place = (await worktreeOf(repository, config.main)) ?? config.repo;
  return `git -C ${shellQuote(place)} merge --ff-only ${commit}`;
}
