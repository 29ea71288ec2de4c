import type { Tips } from '../delivery/base.js';
import { baseAt } from '../delivery/base.js';
import type { Ci, Pull } from '../delivery/forge.js';
import { acceptedTips } from '../delivery/known-tips.js';
import { isAncestor } from '../git/base.js';
import { withLease } from '../jobs/lease.js';
import { NotYet, Refusal } from '../model/errors.js';
import type { DataOf } from '../model/events.js';
import type { AttemptRef, Clearance, Examination } from '../model/formats.js';
import { specSubject } from '../model/journal.js';
import { listed, oneLine } from '../model/text.js';
import type { Store } from '../store/store.js';
import { advanceHeld } from './advance.js';
import { demandForgeConsent } from './branch-gate.js';
import type { Landing } from './context.js';
import { BRANCHES_LEASE, demandUnpaused, notGreen } from './context.js';
import { land } from './land.js';
import { crossedNote, recordMerged } from './merged.js';
import { offerCommit } from './offer.js';
import { knownPull } from './propose.js';
import { mergeSeries } from './publish.js';
import type { Sealed, Series } from './records.js';
import { describeClearance, lastRecord, sealClearance, subjectOf } from './records.js';
import type { Train } from './stack.js';
import { refOf, tipOf } from './stack.js';
import { trainAccount } from './train-text.js';

const SERIES: Series = { kind: 'train', name: 'merge' };
export const TRAIN_OFFERS = subjectOf(SERIES);

/** CI's verdict on a train, which is put on the forge unless it has one. It throws a `NotYet` until then. */
export async function ciOn(landing: Landing, train: Train, checks: Sealed<Examination> | undefined): Promise<Ci> {
  const { store, forge, config } = landing;
  const commit = tipOf(train);
  const isKnown = !forge.hosted || wasProposed(store, commit);
  const known = isKnown ? await forge.ci(commit, config.integration) : undefined;
  if (known && known.state !== 'waiting') return recordCi(landing, commit, known);
  const pull = await offerTrain(landing, train, checks);
  if (pull.state === 'closed') throw new Refusal(`${pull.url} was closed.`, { commands: ['relay merge --all'] });
  const ci = await forge.ci(commit, config.integration, pull.head);
  if (ci.state === 'waiting') throw notGreen(ci, `${pull.url}: `);
  return recordCi(landing, commit, ci);
}

/** Whether a train's commit was put on the forge. `after` spares reading the journal from its start. */
export function wasProposed(store: Store, commit: string, after = 0): boolean {
  return store.entries({ subject: TRAIN_OFFERS, type: 'proposed', after }).some(({ data }) => data.version === commit);
}

export function lastCi(store: Store, commit: string, after = 0): DataOf<'train_judged'> | undefined {
  const verdicts = store.entries({ subject: TRAIN_OFFERS, type: 'train_judged', after });
  return verdicts.findLast(({ data }) => data.commit === commit)?.data;
}

function recordCi({ store }: Landing, commit: string, ci: Ci): Ci {
  const { state, reason } = ci;
  if ((state === 'green' || state === 'red') && lastCi(store, commit)?.state !== state)
    store.append(TRAIN_OFFERS, 'train_judged', { commit, state, reason });
  return ci;
}

/** Journalled first, since from then on the train may be merged without this process seeing it. */
function offerTrain(landing: Landing, train: Train, checks: Sealed<Examination> | undefined): Promise<Pull> {
  const commit = tipOf(train);
  const members = train.members.map((member) => ({ ...refOf(member), commit: member.commit }));
  if (openTrain(landing)?.commit !== commit) landing.store.append(TRAIN_OFFERS, 'train_offered', { commit, members });
  return offerCommit(landing, {
    ...{ series: SERIES, head: 'relay/_train', commit, checks, insist: !landing.awaited },
    title: titleFor(landing, train),
    account: trainAccount(landing, train, checks),
  });
}

/** Merges a train that has passed, if nothing has changed since `before`. */
export async function landTrain(
  landing: Landing,
  train: Train,
  before: Tips,
  checks: Sealed<Examination>,
): Promise<void> {
  const { config, store, forge } = landing;
  const [commit, target] = [tipOf(train), config.integration];
  const pull = await offerTrain(landing, train, checks);
  const ci = await demandForgeConsent(landing, pull, commit, target);
  const demandUnchanged = (): void => {
    for (const { passed } of train.members) {
      const record = store.spec(passed.id);
      if (record?.state !== 'passed' || record.commit !== passed.commit)
        throw new NotYet(`${passed.id} has changed while the train was examined.`, { fix: 'Try again.' });
    }
  };
  const merge = async (): Promise<void> => {
    demandUnpaused(landing);
    const tips = await acceptedTips(landing, forge);
    if (tips.integration !== before.integration || (await baseAt(landing, tips)).commit !== train.base)
      throw new NotYet('The base has moved while the train was examined.', { fix: 'Try again.' });
    const facts = {
      commit,
      target,
      base: train.base,
      reviewed: checks.details.reviewed,
      ci: ci.reason,
      evidence: checks.path,
    };
    for (const { passed, intent } of train.members) {
      // Each gate is asked again, since the examination may have been long.
      const now = await advanceHeld(landing, passed.id, { ...intent, gather: true });
      if (now.kind !== 'ready')
        throw new NotYet(`${passed.id} is no longer ready to be merged.`, { fix: 'Try again.' });
      const cleared = { ...facts, by: intent.by, work: passed.commit, pull_request: pull.url };
      await sealClearance(landing, mergeSeries(passed.id), cleared, now.grant);
    }
    demandUnchanged();
    const title = titleFor(landing, train);
    const merged = await land(landing, 'integration', { pull, commit, from: tips.integration, title });
    await recordTrain(landing, merged);
  };
  const leases = [...train.members.map(({ passed }) => specSubject(passed.id)), BRANCHES_LEASE];
  await leases.reduceRight((work, lease) => () => withLease(landing, lease, work, demandUnchanged), merge)();
  await settleTrain(landing);
}

/**
 * Finishes what is left of the last train that was offered: it may have been merged by a person, or just before a crash,
 * or be wanted no more. The caller holds PROMOTION_LEASE.
 */
export async function settleTrain(landing: Landing): Promise<void> {
  const { store, forge, repository } = landing;
  const train = openTrain(landing);
  if (!train) return;
  const pull = forge.hosted ? await knownPull(landing, TRAIN_OFFERS) : undefined;
  const { commit: base } = await baseAt(landing, await acceptedTips(landing, forge));
  const byPull = pull?.state === 'merged' && pull.commit === train.commit ? pull.mergeCommit : undefined;
  const merged = byPull ?? ((await isAncestor(repository, train.commit, base)) ? train.commit : undefined);
  if (merged) {
    await recordTrain(landing, merged);
    for (const { spec } of forge.hosted ? train.members : []) {
      const own = await knownPull(landing, subjectOf(mergeSeries(spec)));
      if (own?.state === 'open' && store.spec(spec)?.state === 'merged')
        await forge.close(own, `Relay merged this together with other specs, in ${pull?.url} (${merged}).`);
    }
  } else if (allWait(store, train.members)) return;
  if (pull?.state === 'open')
    await forge.close(pull, merged ? `This is merged, as ${merged}.` : 'Relay no longer offers this.');
  store.append(TRAIN_OFFERS, 'train_ended', {});
}

export function openTrain({ store }: Pick<Landing, 'store'>): DataOf<'train_offered'> | undefined {
  const offered = store.last({ subject: TRAIN_OFFERS, type: 'train_offered' });
  return offered && offered.seq > (store.last({ subject: TRAIN_OFFERS, type: 'train_ended' })?.seq ?? 0)
    ? offered.data
    : undefined;
}

/** Whether each of these attempts is still the one that waits to be merged. */
export function allWait(store: Store, members: AttemptRef[]): boolean {
  return members.every(({ spec, attempt }) => {
    const record = store.spec(spec);
    return record?.state === 'passed' && record.passed_attempt === attempt;
  });
}

/** `merged` is what the integration branch came to hold. A forge may have squashed the members' own commits into it. */
async function recordTrain(landing: Landing, merged: string): Promise<void> {
  const { store, repository, config } = landing;
  const { commit: tip, members } = openTrain(landing) as DataOf<'train_offered'>;
  const kept = await isAncestor(repository, tip, merged);
  const crossed = await crossedNote(landing, merged, tip);
  for (const { spec, attempt, commit } of members) {
    const record = store.spec(spec);
    if (!record || record.open || record.state === 'merged' || record.passed_attempt !== attempt) continue;
    const cleared = (await lastRecord<Clearance>(landing, mergeSeries(spec)))?.details;
    const how = cleared?.commit === tip ? describeClearance(cleared) : 'on the forge. Relay did not merge it.';
    const reason = `Merged into ${config.integration}, in a train of ${members.length}, ${how}${crossed}`;
    recordMerged(landing, record, kept ? commit : merged, reason);
  }
}

function titleFor({ config }: Landing, { members }: Train): string {
  return oneLine(
    `Merge ${listed(
      members.map(({ passed }) => passed.id),
      3,
    )} into ${config.integration}`,
    150,
  );
}
