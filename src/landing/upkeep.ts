import { baseAt, type Tips } from '../delivery/base.js';
import type { Pull } from '../delivery/forge.js';
import { combine } from '../delivery/history.js';
import { checkpointToken } from '../evidence/checkpoint.js';
import { isAncestor } from '../git/base.js';
import { commitTree } from '../git/objects.js';
import { withLease } from '../jobs/lease.js';
import { Refusal } from '../model/errors.js';
import { listed, oneLine } from '../model/text.js';
import { demandForgeConsent, demandUnmoved } from './branch-gate.js';
import { BRANCHES_LEASE, type Landing, NotYet } from './context.js';
import { examine } from './examine.js';
import { land } from './land.js';
import { propose } from './propose.js';
import { type Series, sealClearance, subjectOf } from './records.js';

/** No spec's id starts with an underscore. */
const UPKEEP_BRANCH = 'relay/_main';
const SERIES: Series = { kind: 'upkeep', name: 'merge' };

/** Whether each branch has something that the other lacks. Otherwise the next base already holds all of main. */
export async function hasDiverged(landing: Landing, tips: Tips): Promise<boolean> {
  const { commit } = await baseAt(landing, tips);
  return !(await isAncestor(landing.repository, tips.main, commit));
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
  const commit = await commitTree(repository, { tree, parents: [integration, main], message: title });
  const checks = await examine(landing, { kind: 'upkeep', base: integration, commit, test: true, insist }).catch(
    (error: unknown) => {
      if (!(error instanceof Refusal) || error instanceof NotYet) throw error;
      throw new Refusal(`${config.main} cannot be brought into ${target}. ${error.message}`, {
        fix: error.fix,
        commands: error.commands,
      });
    },
  );
  const pull: Pull = forge.hosted
    ? await offer(landing, commit, title, checks.path, insist)
    : { number: 0, head: config.main, target, state: 'open' };
  const ci = await demandForgeConsent(landing, pull, commit, target);
  await withLease(landing, BRANCHES_LEASE, async () => {
    await demandUnmoved(landing, tips);
    const facts = { commit, target, base: integration, by: 'upkeep', reviewed: false, ci: ci.reason } as const;
    await sealClearance(landing, SERIES, { ...facts, evidence: checks.path, pull_request: pull.url }, undefined);
    const merged = await land(landing, 'integration', { pull, commit, from: integration, title, keepHistory: true });
    store.append(subjectOf(SERIES), 'brought_in', { main, commit: merged });
  });
  landing.tell(`${config.main} had moved, and is now merged into ${target}.`);
}

function offer(landing: Landing, commit: string, title: string, record: string, insist: boolean): Promise<Pull> {
  const { home, store, config, forge } = landing;
  const subject = subjectOf(SERIES);
  const body = (): string =>
    [
      `\`${config.main}\` has moved on its own. Relay's own run of the tests passed on ${commit}.`,
      'Merge this with a merge commit or a fast-forward: a squash or a rebase would leave the branches apart.',
      `- Record: \`${record}\`\n- Journal checkpoint: \`${checkpointToken(home, store)}\`\n- To verify: \`relay verify\``,
    ].join('\n\n');
  return propose(landing, {
    subject,
    version: commit,
    proposal: () => ({ head: UPKEEP_BRANCH, target: config.integration, title, body: body() }),
    settles: (_ended, sameVersion) => sameVersion && !insist,
    prepare: async (): Promise<void> => {
      const ours = store.entries({ subject, type: 'pushing' }).map(({ data }) => data.commit);
      if (!ours.includes(commit)) store.append(subject, 'pushing', { commit });
      await forge.push(UPKEEP_BRANCH, commit, ours);
      await forge.markPassed(commit, 'relay', `The tests pass with ${config.main} merged in`);
    },
  });
}
