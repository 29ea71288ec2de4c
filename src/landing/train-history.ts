import { RECORD_SEALED } from '../evidence/record.js';
import { followerOf } from '../jobs/lease.js';
import type { Runtime } from '../jobs/runtime.js';
import type { AttemptRef, Examination } from '../model/formats.js';
import { specSubject } from '../model/journal.js';
import { describeSuspension, INTERRUPTED_REASON } from '../model/setback.js';
import type { Store } from '../store/store.js';
import { examinationSubject, pendingExamination } from './examination-state.js';
import { allWait, lastCi, openTrain, TRAIN_OFFERS, wasProposed } from './land-train.js';
import { mergeSeries } from './publish.js';
import { readRecord, subjectOf } from './records.js';

const EXAMINATIONS = examinationSubject('train');

type Place = Pick<Runtime, 'home' | 'store'>;

/** One combination of passed specs that Relay tried. A half that only CI judged was offered, and never examined. */
export interface Combination {
  at: string;
  commit: string;
  members: AttemptRef[];
  /** The journal's numbers for its first entry, and for its last examination and offer. */
  first: number;
  examined?: number;
  offered?: number;
}

interface Standing {
  state: Examination['verdict'] | 'ci_failed' | 'landed' | 'superseded' | (typeof UNDECIDED)[number];
  reason: string | null;
  /** The member that made it fail. That is sent back only once the rest are merged. */
  culprit?: string;
}

export type TriedTrain = Combination & Standing;

const UNDECIDED = ['running', 'queued', 'interrupted', 'waiting'] as const;
const NO_VERDICT: Standing = { state: 'superseded', reason: 'It has no verdict.' };
const LEFT_BY_OWNER: Standing = {
  state: 'interrupted',
  reason: 'The `relay merge` that began it was stopped. Run that again to go on.',
};

/** Oldest first, and each commit once. */
export function combinationsTried(store: Store): Combination[] {
  const entries = [
    ...store.entries({ subject: EXAMINATIONS, type: 'examination_requested' }),
    ...store.entries({ subject: TRAIN_OFFERS, type: 'train_offered' }),
  ].sort((a, b) => a.seq - b.seq);
  const combinations = new Map<string, Combination>();
  for (const { type, seq, at, data } of entries) {
    const members = type === 'train_offered' ? data.members : data.train?.members;
    if (!members) continue;
    const { commit } = data;
    const step = type === 'train_offered' ? { offered: seq } : { examined: seq };
    const combination = { first: seq, ...combinations.get(commit), at, commit, members, ...step };
    combinations.delete(commit);
    combinations.set(commit, combination);
  }
  return [...combinations.values()];
}

/** The train that has no verdict yet, if there is one. */
export async function undecidedTrain(place: Place): Promise<TriedTrain | undefined> {
  const combination =
    (pendingExamination(place.store, 'train') ?? openTrain(place)) && combinationsTried(place.store).at(-1);
  const train = combination && (await triedTrain(place, combination));
  return UNDECIDED.some((state) => state === train?.state) ? train : undefined;
}

export async function triedTrain(place: Place, combination: Combination): Promise<TriedTrain> {
  const { store } = place;
  const standing = landing(store, combination) ?? progress(store, combination) ?? (await verdict(place, combination));
  const last = combination.members.at(-1)?.spec ?? '';
  const blame = store
    .entries({ subject: subjectOf(mergeSeries(last)), type: 'blamed', after: combination.first })
    .find(({ data }) => data.commit === combination.commit);
  if (!blame || standing.state === 'landed' || isWanted(store, combination, standing))
    return { ...combination, ...standing };
  // Older journals hold no verdict of CI. Nothing else blames a train that Relay's own checks did not fail.
  const state = standing.state === 'tests_failed' || standing.state === 'review_failed' ? standing.state : 'ci_failed';
  return { ...combination, state, reason: blame.data.reason, culprit: last };
}

function isWanted(store: Store, { members }: Combination, { state }: Standing): boolean {
  return UNDECIDED.some((one) => one === state) && allWait(store, members);
}

/** A train has landed if all of its members were merged while it was on offer. */
function landing(store: Store, { offered, members }: Combination): Standing | undefined {
  if (!offered) return undefined;
  const end = store
    .entries({ subject: TRAIN_OFFERS, after: offered })
    .find(({ type }) => type === 'train_offered' || type === 'train_ended');
  const merges = members.map(
    ({ spec }) => store.entries({ subject: specSubject(spec), type: 'merged', after: offered })[0],
  );
  const hasLanded = merges.every((merged) => merged && merged.seq < (end?.seq ?? Infinity));
  return hasLanded ? { state: 'landed', reason: merges.at(-1)?.data.reason ?? null } : undefined;
}

/** Undefined once Relay's examination and CI have both ended, or were never asked for. */
function progress(store: Store, combination: Combination): Standing | undefined {
  const { commit, examined, first } = combination;
  const ifWanted = (standing: Standing): Standing => (isWanted(store, combination, standing) ? standing : NO_VERDICT);
  const pending = pendingExamination(store, 'train');
  if (pending && pending.seq === examined) {
    if (store.isHeld(EXAMINATIONS)) return { state: 'running', reason: 'It is being tested and reviewed.' };
    // A daemon takes up only the examinations that it asked for.
    if (pending.request.by !== 'daemon' && !store.isHeld(followerOf(EXAMINATIONS))) return ifWanted(LEFT_BY_OWNER);
    if (pending.running) return ifWanted({ state: 'interrupted', reason: INTERRUPTED_REASON });
    return ifWanted({ state: 'queued', reason: pending.suspension && describeSuspension(pending.suspension) });
  }
  if (!wasProposed(store, commit, first) || lastCi(store, commit, first)) return undefined;
  const isOpen = openTrain({ store })?.commit === commit;
  return isOpen ? ifWanted({ state: 'waiting', reason: "Relay has not yet seen CI's verdict on it." }) : NO_VERDICT;
}

async function verdict(place: Place, combination: Combination): Promise<Standing> {
  const { store } = place;
  const later = combination.examined ? store.entries({ subject: EXAMINATIONS, after: combination.examined }) : [];
  const end = later.find(({ type }) => type === RECORD_SEALED || type === 'examination_requested');
  const own = end?.type === RECORD_SEALED ? (await readRecord<Examination>(place, end))?.details : undefined;
  const ci = lastCi(store, combination.commit, combination.first);
  if (own && (own.verdict !== 'passed' || !ci)) return { state: own.verdict, reason: own.reason };
  return ci ? { state: ci.state === 'red' ? 'ci_failed' : 'passed', reason: ci.reason } : NO_VERDICT;
}
