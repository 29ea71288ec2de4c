import { RECORD_SEALED } from '../evidence/record.js';
import type { Runtime } from '../jobs/runtime.js';
import type { Entry } from '../model/events.js';
import type { AttemptRef, Examination } from '../model/formats.js';
import { specSubject } from '../model/journal.js';
import { describeSuspension, INTERRUPTED_REASON } from '../model/setback.js';
import { examinationSubject, pendingExamination } from './examination-state.js';
import { readRecord } from './records.js';

const SUBJECT = examinationSubject('train');

/** One combination of passed specs that was tried, and what became of it. */
export interface TriedTrain {
  at: string;
  commit: string;
  members: AttemptRef[];
  state: Examination['verdict'] | 'landed' | 'running' | 'queued' | 'interrupted' | 'superseded';
  reason: string | null;
  /** The member that was sent back for it. */
  culprit?: string;
}

/** Oldest first. One commit may be tested first and reviewed later, and only its last examination is given. */
export function trainRequests({ store }: Pick<Runtime, 'store'>): Entry<'examination_requested'>[] {
  const all = store.entries({ subject: SUBJECT, type: 'examination_requested' }).filter(({ data }) => data.train);
  const last = new Map(all.map(({ data, seq }) => [data.commit, seq]));
  return all.filter(({ data, seq }) => last.get(data.commit) === seq);
}

export async function triedTrain(
  place: Pick<Runtime, 'home' | 'store'>,
  { seq, at, data }: Entry<'examination_requested'>,
): Promise<TriedTrain> {
  const { store } = place;
  const { commit, train: { members = [] } = {} } = data;
  const tried = { at, commit, members };
  const pending = pendingExamination(store, 'train');
  if (pending?.seq === seq) {
    if (store.isHeld(SUBJECT)) return { ...tried, state: 'running', reason: 'It is being tested and reviewed.' };
    if (pending.running) return { ...tried, state: 'interrupted', reason: INTERRUPTED_REASON };
    return { ...tried, state: 'queued', reason: pending.suspension && describeSuspension(pending.suspension) };
  }
  const later = store.entries({ subject: SUBJECT, after: seq });
  const end = later.find(({ type }) => type === RECORD_SEALED || type === 'examination_requested');
  const verdict = end?.type === RECORD_SEALED ? (await readRecord<Examination>(place, end))?.details : undefined;
  if (!verdict) return { ...tried, state: 'superseded', reason: 'It has no verdict.' };

  const last = members.at(-1)?.spec ?? '';
  const blame = store
    .entries({ subject: `merge:${last}`, type: 'blamed', after: seq })
    .find((one) => one.data.commit === commit);
  if (blame) return { ...tried, state: verdict.verdict, reason: blame.data.reason, culprit: last };
  // A train is offered just before it lands, and its last member is then merged before any other train is offered.
  const offers = store.entries({ subject: 'train:merge', type: 'train_offered', after: seq });
  const index = offers.findLastIndex((offer) => offer.data.commit === commit);
  const [merged] =
    index < 0 ? [] : store.entries({ subject: specSubject(last), type: 'merged', after: offers[index]?.seq });
  const hasLanded =
    merged &&
    merged.seq < (offers[index + 1]?.seq ?? Infinity) &&
    store.spec(last)?.passed_attempt === members.at(-1)?.attempt;
  return {
    ...tried,
    state: hasLanded ? 'landed' : verdict.verdict,
    reason: hasLanded ? (merged.data.reason ?? null) : verdict.reason,
  };
}
