import { baseAt } from '../delivery/base.js';
import { acceptedTips, isOrdinaryRefusal } from '../delivery/known-tips.js';
import { ifLeaseFree } from '../jobs/lease.js';
import type { Refusal } from '../model/errors.js';
import { NotYet } from '../model/errors.js';
import type { Progress } from './advance.js';
import { advance } from './advance.js';
import { witnessesOf } from './blame.js';
import type { Landing } from './context.js';
import { InProgress, PROMOTION_LEASE } from './context.js';
import { noteTrouble } from './merge-status.js';
import type { Ready } from './stack.js';
import { MAX_TRAIN, mergeTogether } from './train.js';

/** Each train costs a review, so while more work is under way the daemon waits for this many, but no longer than this. */
const ENOUGH = 8;
const LONGEST_WAIT_MS = 60 * 60_000;
/** The specs of the train that the daemon has set going. Later work must not change it, or its verdicts would be void. */
const MARK = 'train';

export function trainUnderWay({ store }: Landing): string[] {
  return JSON.parse(store.mark(MARK) ?? '[]');
}

/** The daemon's choice of what to merge now, among work that its grants cover. Gives what became of each that it moved. */
export async function dispatch(landing: Landing, all: Ready[]): Promise<Map<string, Progress>> {
  const { store } = landing;
  const setGoing = (going: Ready[]): void => store.setMark(MARK, JSON.stringify(going.map(({ passed }) => passed.id)));
  // A train that is stuck is tried again only after the rest, which it would hold up.
  const unstuck = all.filter(({ passed }) => store.spec(passed.id)?.merge?.status !== 'stuck');
  const ready = unstuck.length > 0 ? unstuck : all;
  const going = trainUnderWay(landing).flatMap((id) => all.find(({ passed }) => passed.id === id) ?? []);
  setGoing(going);
  if (ready.length === 0) return new Map();
  const isDue = unstuck.length === 0 || isTime(landing, ready);
  if (going.length === 0 && (ready.length === 1 || !isDue)) {
    const { commit: base } = await baseAt(landing, await acceptedTips(landing, landing.forge));
    const plain = ready.filter(({ passed }) => witnessesOf(landing, passed.id).length === 0);
    // Work on the present base is merged as it is, at no cost.
    const single = isDue ? plain[0] : plain.find(({ passed }) => passed.base === base);
    if (single) return new Map([[single.passed.id, await advance(landing, single.passed.id, single.intent)]]);
    if (!isDue)
      return refuseAll(landing, ready, new InProgress('It waits to be merged together with work that is under way.'));
  }

  const members = going.length > 0 ? going : ready.slice(0, MAX_TRAIN);
  setGoing(members);
  try {
    const outcomes = await ifLeaseFree(landing, PROMOTION_LEASE, () => mergeTogether(landing, members));
    setGoing([]);
    return outcomes ?? new Map();
  } catch (error) {
    if (!isOrdinaryRefusal(error)) throw error;
    if (!(error instanceof NotYet)) setGoing([]);
    return refuseAll(landing, members, error);
  }
}

function isTime({ store }: Landing, ready: Ready[]): boolean {
  const ids = new Set(ready.map(({ passed }) => passed.id));
  const waitedMs = Date.now() - Math.min(...ready.map(({ passed }) => Date.parse(passed.result.finished_at)));
  if (ready.length >= ENOUGH || waitedMs > LONGEST_WAIT_MS) return true;
  if (store.specs(['waiting']).some(({ inbox }) => inbox.depends_on.some((id) => ids.has(id)))) return true;
  // Such as work whose own CI is still running.
  if (store.specs(['passed']).some(({ id, merge }) => !ids.has(id) && merge?.status === 'pending')) return false;
  for (const { open } of store.eachSpec('queued')) if (!open) return false;
  return !store.counts().running;
}

function refuseAll(landing: Landing, ready: Ready[], why: Refusal): Map<string, Progress> {
  for (const { passed } of ready) noteTrouble(landing, passed.id, why);
  return new Map(ready.map(({ passed }) => [passed.id, { kind: 'refused', why }]));
}
