import { RECORD_SEALED } from '../evidence/record.js';
import type { Runtime } from '../jobs/runtime.js';
import type { Entry } from '../model/events.js';
import type { AttemptRef, Examination } from '../model/formats.js';
import { specSubject } from '../model/journal.js';
import { describeSuspension, INTERRUPTED_REASON } from '../model/setback.js';
import type { Store } from '../store/store.js';
import { examinationSubject, pendingExamination } from './examination-state.js';
import { isWaiting, openTrain, TRAIN_OFFERS } from './land-train.js';
import { readRecord } from './records.js';

const EXAMINATIONS = examinationSubject('train');

type Place = Pick<Runtime, 'home' | 'store'>;

/** One combination of passed specs that Relay tried. A half that only CI judged was offered, and never examined. */
export interface Trial {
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
  /** The member that was sent back for it. */
  culprit?: string;
}

export type TriedTrain = Trial & Standing;

const UNDECIDED = ['running', 'queued', 'interrupted', 'waiting'] as const;
const NO_VERDICT: Standing = { state: 'superseded', reason: 'It has no verdict.' };

/** Oldest first, and each commit once. */
export function trainTrials(store: Store): Trial[] {
  const entries = [
    ...store.entries({ subject: EXAMINATIONS, type: 'examination_requested' }),
    ...store.entries({ subject: TRAIN_OFFERS, type: 'train_offered' }),
  ].sort((a, b) => a.seq - b.seq);
  const trials = new Map<string, Trial>();
  for (const { type, seq, at, data } of entries) {
    const members = type === 'train_offered' ? data.members : data.train?.members;
    if (!members) continue;
    const { commit } = data;
    const step = type === 'train_offered' ? { offered: seq } : { examined: seq };
    const trial = { first: seq, ...trials.get(commit), at, commit, members, ...step };
    trials.delete(commit);
    trials.set(commit, trial);
  }
  return [...trials.values()];
}

/** The train that has no verdict yet, if there is one. */
export async function undecidedTrain(place: Place): Promise<TriedTrain | undefined> {
  const trial = (pendingExamination(place.store, 'train') ?? openTrain(place)) && trainTrials(place.store).at(-1);
  const train = trial && (await triedTrain(place, trial));
  return UNDECIDED.some((state) => state === train?.state) ? train : undefined;
}

export async function triedTrain(place: Place, trial: Trial): Promise<TriedTrain> {
  const { store } = place;
  const standing = landing(store, trial) ?? progress(store, trial) ?? (await verdict(place, trial));
  const last = trial.members.at(-1)?.spec ?? '';
  const blame = store
    .entries({ subject: `merge:${last}`, type: 'blamed', after: trial.first })
    .find(({ data }) => data.commit === trial.commit);
  if (!blame || standing.state === 'landed' || isWanted(store, trial, standing)) return { ...trial, ...standing };
  // Older journals hold no verdict of CI. Nothing else blames a train that Relay's own checks did not fail.
  const state = standing.state === 'tests_failed' || standing.state === 'review_failed' ? standing.state : 'ci_failed';
  return { ...trial, state, reason: blame.data.reason, culprit: last };
}

function isWanted(store: Store, { members }: Trial, { state }: Standing): boolean {
  return UNDECIDED.some((one) => one === state) && members.every((one) => isWaiting(store.spec(one.spec), one.attempt));
}

/** A train has landed if all of its members were merged while it was on offer. */
function landing(store: Store, { offered, members }: Trial): Standing | undefined {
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
function progress(store: Store, trial: Trial): Standing | undefined {
  const { commit, examined, first } = trial;
  const ifWanted = (standing: Standing): Standing => (isWanted(store, trial, standing) ? standing : NO_VERDICT);
  const pending = pendingExamination(store, 'train');
  if (pending && pending.seq === examined) {
    if (store.isHeld(EXAMINATIONS)) return { state: 'running', reason: 'It is being tested and reviewed.' };
    if (pending.running) return ifWanted({ state: 'interrupted', reason: INTERRUPTED_REASON });
    return ifWanted({ state: 'queued', reason: pending.suspension && describeSuspension(pending.suspension) });
  }
  const isOnForge = store
    .entries({ subject: TRAIN_OFFERS, type: 'proposed', after: first })
    .some(({ data }) => data.version === commit);
  if (!isOnForge || ciVerdict(store, trial)) return undefined;
  const isOpen = openTrain({ store })?.commit === commit;
  return isOpen ? ifWanted({ state: 'waiting', reason: "Relay has not yet seen CI's verdict on it." }) : NO_VERDICT;
}

async function verdict(place: Place, trial: Trial): Promise<Standing> {
  const { store } = place;
  const later = trial.examined ? store.entries({ subject: EXAMINATIONS, after: trial.examined }) : [];
  const end = later.find(({ type }) => type === RECORD_SEALED || type === 'examination_requested');
  const own = end?.type === RECORD_SEALED ? (await readRecord<Examination>(place, end))?.details : undefined;
  const ci = ciVerdict(store, trial)?.data;
  if (own && (own.verdict !== 'passed' || !ci)) return { state: own.verdict, reason: own.reason };
  return ci ? { state: ci.state === 'red' ? 'ci_failed' : 'passed', reason: ci.reason } : NO_VERDICT;
}

function ciVerdict(store: Store, { commit, first }: Trial): Entry<'train_judged'> | undefined {
  return store
    .entries({ subject: TRAIN_OFFERS, type: 'train_judged', after: first })
    .findLast(({ data }) => data.commit === commit);
}
