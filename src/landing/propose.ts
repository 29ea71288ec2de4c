import type { Proposal, Pull } from '../delivery/forge.js';
import { redactorFor } from '../jobs/session.js';
import { sha256 } from '../model/digest.js';
import type { Entry } from '../model/events.js';
import type { Store } from '../store/store.js';
import type { Landing } from './context.js';

export interface Offer {
  /** Whose pull request it is, in the journal. */
  subject: string;
  /** Names what is offered. */
  version: string;
  /** Names a later text for the same version. */
  revision?: string;
  proposal(): Proposal;
  /** Puts the branches and statuses in place. It may be called again after a crash. */
  prepare(): Promise<void>;
  /** Whether an earlier pull request that has ended settles the matter, so that no other is opened. */
  settles(ended: Pull, sameVersion: boolean): boolean;
}

/** The last pull request that was recorded for a subject, as the forge has it now. */
export async function knownPull({ store, forge }: Landing, subject: string): Promise<Pull | undefined> {
  const last = lastProposal(store, subject);
  return last && forge.pull(last.data);
}

function lastProposal(store: Store, subject: string): Entry<'proposed'> | undefined {
  const last = store.last({ subject, type: 'proposed' });
  return last && last.seq > (store.last({ subject, type: 'proposal_voided' })?.seq ?? 0) ? last : undefined;
}

/** Makes sure of one pull request for an offer. A crash at any point, and a repeat, opens no second one. */
export async function propose(landing: Landing, offer: Offer): Promise<Pull> {
  const { home, store, config, forge } = landing;
  const { subject, version, revision } = offer;
  const last = lastProposal(store, subject);
  const intent = store.last({ subject, type: 'proposing' });
  const unfinished =
    intent && intent.seq > (store.last({ subject, type: 'proposed' })?.seq ?? 0) ? intent.data.stamp : undefined;
  const known = await knownPull(landing, subject);
  const sameVersion = last?.data.version === version;
  const upToDate = sameVersion && (!revision || revision === last?.data.revision);
  if (known && (known.state === 'open' ? upToDate : offer.settles(known, sameVersion))) return known;

  const redact = await redactorFor(config);
  const stamp = unfinished ?? `<!-- relay ${sha256(`${home.id} ${subject} ${store.head().hash}`).slice(0, 32)} -->`;
  const { head, target, title, body } = offer.proposal();
  const proposal = { head, target, title: redact(title), body: `${redact(body)}\n\n${stamp}` };
  const record = (pull: Pull): Pull => {
    store.append(subject, 'proposed', {
      version,
      revision,
      number: pull.number,
      head,
      target,
      url: pull.url,
    });
    return pull;
  };

  // A person may have closed or merged the one that was opened just before a crash.
  const ended = unfinished && (await forge.findEnded(proposal, unfinished));
  if (ended && offer.settles(ended, true)) return record(ended);
  if (!unfinished) store.append(subject, 'proposing', { stamp });
  await offer.prepare();
  return forge.pull(record(await forge.propose(proposal)));
}
