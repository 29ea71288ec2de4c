import type { Pull } from '../delivery/forge.js';
import { acceptedTips } from '../delivery/known-tips.js';
import { capped } from '../delivery/pull-body.js';
import { checkpointToken } from '../evidence/checkpoint.js';
import type { Examination } from '../model/formats.js';
import { paragraphs } from '../model/spec-text.js';
import type { Landing } from './context.js';
import { propose } from './propose.js';
import type { Sealed, Series } from './records.js';
import { subjectOf } from './records.js';

/** A commit of Relay's own for the integration branch: a train, a revert, or main brought in. */
export interface OwnOffer {
  series: Series;
  /** Its branch on a forge. No spec's id starts with an underscore. */
  head: `relay/_${string}`;
  commit: string;
  title: string;
  account: string[];
  /** Its passed examination. With none, it is offered only for CI to run, and gets no status of Relay's. */
  checks?: Sealed<Examination>;
  /** The owner is asking, so a pull request that was closed is opened anew. */
  insist: boolean;
}

/** Puts a commit on a branch of Relay's own, in the place of any earlier one for the same subject. */
export function pushOwn({ store, forge }: Landing, subject: string, head: string, commit: string): Promise<void> {
  const ours = store.entries({ subject, type: 'pushing' }).map(({ data }) => data.commit);
  if (!ours.includes(commit)) store.append(subject, 'pushing', { commit });
  return forge.push(head, commit, ours);
}

/** Pushes the commit and opens or updates its pull request, where there is a forge. */
export async function offerCommit(landing: Landing, offer: OwnOffer): Promise<Pull> {
  const { home, store, config, forge } = landing;
  const { series, head, commit, title, account, checks, insist } = offer;
  const target = config.integration;
  if (!forge.hosted) return { number: 0, head, target, state: 'open' };
  const subject = subjectOf(series);
  const record = (): string =>
    [
      checks ? `- Record: \`${checks.path}\`` : '- Relay has not passed this commit. Do not merge it.',
      `- Journal checkpoint: \`${checkpointToken(home, store)}\``,
      '- To verify: `relay verify`',
    ].join('\n');
  return propose(landing, {
    subject,
    version: commit,
    revision: checks?.path,
    proposal: () => ({ head, target, title, body: paragraphs(capped(paragraphs(...account)), record()) }),
    settles: (_ended, sameVersion) => sameVersion && !insist,
    prepare: async (): Promise<void> => {
      const tips = await acceptedTips(landing, forge);
      if (!tips.integration) await forge.push(target, tips.main, []);
      await pushOwn(landing, subject, head, commit);
      if (checks)
        await forge.markPassed(
          commit,
          'relay',
          checks.details.reviewed ? 'Tested and reviewed' : 'Tested, not reviewed',
        );
    },
  });
}
