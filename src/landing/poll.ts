import { openGates } from '../admission/grants.js';
import { acceptedTips, HistoryRewritten, isOrdinaryRefusal, observeTips } from '../delivery/known-tips.js';
import { plainUnfitness } from '../jobs/fitness.js';
import { ifLeaseFree } from '../jobs/lease.js';
import type { Runtime } from '../jobs/runtime.js';
import { followTeamPolicy } from '../jobs/team-policy.js';
import { commandsOf, explain, NotYet } from '../model/errors.js';
import type { NeedBody } from '../model/need.js';
import { type Landing, openLanding, PROMOTION_LEASE } from './context.js';
import { type ExaminationKind, type PendingExamination, pendingExaminations } from './examination-state.js';
import { settleTrain } from './land-train.js';
import { isOverdue } from './merge-status.js';
import { recogniseMerges } from './merged.js';
import { pollSpecs } from './poll-specs.js';
import { promote } from './promote.js';
import { settleRevert } from './revert.js';
import { bringInMain, hasDiverged } from './upkeep.js';

export const PROMOTION = 'promotion';
const WAIT_MARK = 'promotion-wait';

/** The daemon's part in delivery. Its cost follows what has changed, not how many specs have finished. */
export async function pollDeliveries(runtime: Runtime, signal: AbortSignal): Promise<void> {
  const { store } = runtime;
  // Until something has passed there is nothing to deliver, and only a team's policy to follow.
  if (!store.last({ type: 'delivering' })) return void (await followTeamPolicy(runtime));
  const awaited = new Set<ExaminationKind>();
  try {
    store.setFoundNeed(PROMOTION, await poll(await openLanding(runtime, { signal, awaited })));
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof HistoryRewritten)) {
      // An outage may be worded anew each time, and is one need. So is an unfit machine, which pauses the daemon.
      if (!store.foundNeed(PROMOTION) && !plainUnfitness(runtime))
        store.setFoundNeed(PROMOTION, { code: 'cannot_land', detail: explain(error), commands: [] });
      throw error;
    }
    store.setFoundNeed(PROMOTION, undefined);
  }
  // A branch has moved or a grant is gone, so nothing would come of these.
  const unwanted = (): PendingExamination[] => pendingExaminations(store).filter(({ kind }) => !awaited.has(kind));
  if (unwanted().length === 0) return;
  await ifLeaseFree(runtime, PROMOTION_LEASE, async () => {
    for (const { subject } of unwanted()) store.append(subject, 'examination_withdrawn', {});
  });
}

/** Gives what the owner has to do about the branches, if anything. */
async function poll(landing: Landing): Promise<NeedBody | undefined> {
  const { forge, home } = landing;
  const gates = await openGates(home, new Date());
  const { tips, rewrite } = await observeTips(landing, forge);
  // So that a spec is merged again as soon as its branch is put back.
  if (rewrite) return recogniseMerges(landing, tips).then(() => undefined);
  const upkeep = (): Promise<undefined> => bringInMain(landing, tips, false).then(() => undefined);
  const stuck = (await hasDiverged(landing, tips)) ? await unattended(landing, upkeep) : undefined;

  await ifLeaseFree(landing, PROMOTION_LEASE, () => settleTrain(landing).then(() => settleRevert(landing)));
  const rebuilding = await pollSpecs(landing, gates.has('merge'));
  const now = await acceptedTips(landing, forge);
  await recogniseMerges(landing, now);
  if (!gates.has('promote') || (await hasDiverged(landing, now))) return stuck;
  // A merge that is on its way would void the review. Whatever was in the way of a promotion still is.
  if (rebuilding) return landing.store.foundNeed(PROMOTION);
  return unattended(landing, async () => {
    const { message, command } = await promote(landing, 'grant');
    return command ? { code: 'fast_forward', detail: message, commands: [command] } : undefined;
  });
}

/** Leaves the work to an owner who is at it, and turns a refusal into a need. */
async function unattended(landing: Landing, work: () => Promise<NeedBody | undefined>): Promise<NeedBody | undefined> {
  try {
    const looked = await ifLeaseFree(landing, PROMOTION_LEASE, async () => ({ need: await work() }));
    return looked ? looked.need : landing.store.foundNeed(PROMOTION);
  } catch (error) {
    if (!isOrdinaryRefusal(error)) throw error;
    const detail = explain(error);
    if (!(error instanceof NotYet))
      return { code: 'cannot_land', detail, commands: commandsOf(error) ?? ['relay promote'] };
    return isOverdue(landing, error, waitingSince(landing, detail))
      ? { code: 'cannot_land', detail, commands: [] }
      : undefined;
  }
}

function waitingSince({ store, log }: Landing, reason: string): string {
  const last: { reason: string; since: string } | null = JSON.parse(store.mark(WAIT_MARK) ?? 'null');
  if (last?.reason === reason) return last.since;
  const since = new Date().toISOString();
  store.setMark(WAIT_MARK, JSON.stringify({ reason, since }));
  log.info(reason);
  return since;
}
