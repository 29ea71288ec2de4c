import { openGates } from '../admission/grants.js';
import { currentTips } from '../delivery/base.js';
import type { Runtime } from '../jobs/runtime.js';
import { explain, Refusal } from '../model/errors.js';
import { setLandingNeed } from '../store/landing-need.js';
import { type Landing, NotYet, openLanding } from './context.js';
import { recogniseMerges } from './merged.js';
import { PROMOTION_LEASE, promote } from './promote.js';
import { tendSpecs } from './tend-specs.js';
import { bringInMain, hasDiverged } from './upkeep.js';

/** The daemon's part in delivery. Its cost follows what has changed, not how many specs have finished. */
export async function tendDeliveries(runtime: Runtime, signal: AbortSignal): Promise<void> {
  // Until something has passed there is nothing to deliver.
  if (!runtime.store.last({ type: 'delivering' })) return;
  const landing = await openLanding(runtime, { signal });
  setLandingNeed(runtime.store, await tend(landing));
}

/** Gives what the owner has to do about the branches, if anything. */
async function tend(landing: Landing): Promise<string | undefined> {
  const { forge, home } = landing;
  const gates = await openGates(home, new Date());
  const tips = await currentTips(landing, forge);
  const upkeep = (): Promise<undefined> => bringInMain(landing, tips, false).then(() => undefined);
  const stuck = (await hasDiverged(landing, tips)) ? await unattended(landing, 'upkeep', upkeep) : undefined;

  const tending = forge.hosted || gates.has('merge');
  const rebuilding = tending && (await tendSpecs(landing));
  await recogniseMerges(landing, tending ? await currentTips(landing, forge) : tips);
  // A merge that is on its way would void the review.
  if (!gates.has('promote') || rebuilding || (await hasDiverged(landing, await currentTips(landing, forge))))
    return stuck;
  return unattended(landing, 'promotion', async () => {
    const { state, message, command } = await promote(landing, 'grant');
    if (state !== 'nothing') report(landing, 'promotion', 'passed', command ? `${message} ${command}` : message);
    return command && `${message} ${command}`;
  });
}

/** Leaves the work to an owner who is at it, and turns a refusal into a notice. */
async function unattended(
  landing: Landing,
  subject: string,
  work: () => Promise<string | undefined>,
): Promise<string | undefined> {
  const { store, holder } = landing;
  if (!store.leases.acquire(PROMOTION_LEASE, holder)) return undefined;
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    report(landing, subject, error instanceof NotYet ? undefined : 'blocked', explain(error));
    return error instanceof NotYet ? undefined : explain(error);
  } finally {
    store.leases.release(PROMOTION_LEASE, holder);
  }
}

/** The same news is told once. */
function report(
  { store, log }: Landing,
  subject: string,
  event: 'passed' | 'blocked' | undefined,
  message: string,
): void {
  if (store.last<{ message: string }>({ subject, type: 'reported' })?.data.message === message) return;
  store.append(subject, 'reported', { message }, event && { event, about: subject, message });
  log.info(message);
}
