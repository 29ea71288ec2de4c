import { attemptJob } from '../attempt/job.js';
import { isOrdinaryRefusal } from '../delivery/known-tips.js';
import { observeMain } from '../delivery/on-main.js';
import { followJob } from '../jobs/follow.js';
import { ifLeaseFree, withLease } from '../jobs/lease.js';
import type { Runtime } from '../jobs/runtime.js';
import { errorFor } from '../jobs/stop.js';
import type { Refusal } from '../model/errors.js';
import type { SpecRecord } from '../model/spec-record.js';
import type { Progress } from './advance.js';
import { advance, notPassed } from './advance.js';
import type { Asked } from './asked.js';
import { witnessesOf } from './blame.js';
import type { Landing, LandingOptions } from './context.js';
import { openLanding, PROMOTION_LEASE } from './context.js';
import { settleTrain } from './land-train.js';
import type { Ready } from './stack.js';
import { mergeTogether } from './train.js';

/**
 * The owner's merge into the integration branch: together where that can be, or else one by one, with a rebuild where the
 * base has moved. Gives the Refusal for each spec that is not merged: a `NotYet` where CI has still to finish. Each spec's
 * cap on rebuilds ends the loop.
 */
export async function mergeSpecs(
  runtime: Runtime,
  asked: Asked,
  options: LandingOptions,
): Promise<Map<string, Refusal>> {
  const landing = await openLanding(runtime, options);
  const refused = new Map<string, Refusal>();
  const left = new Map(asked);
  const take = (id: string, progress: Progress): void => {
    if ('why' in progress) refused.set(id, progress.why);
    if ('why' in progress || progress.kind === 'merged') left.delete(id);
  };
  await ifLeaseFree(landing, PROMOTION_LEASE, () => settleTrain(landing));
  while (left.size > 0) {
    const ready: Ready[] = [];
    for (const [id, covers] of left) {
      await finishRebuild(landing, id);
      const intent = { by: 'owner', covers } as const;
      // Work that had not passed when the owner asked is none that they could have read.
      const progress: Progress = covers
        ? await advance(landing, id, { ...intent, gather: true })
        : { kind: 'refused', why: notPassed(landing.store.spec(id) as SpecRecord) };
      if (progress.kind === 'ready') ready.push({ passed: progress.passed, intent });
      take(id, progress);
    }
    for (const outcome of await mergeReady(landing, ready)) take(...outcome);
  }
  await ifLeaseFree(landing, PROMOTION_LEASE, () => settleTrain(landing));
  await observeMain(landing, landing.forge);
  return refused;
}

async function mergeReady(landing: Landing, ready: Ready[]): Promise<Iterable<[string, Progress]>> {
  const [first, second] = ready;
  if (!first) return [];
  const { id } = first.passed;
  if (!second && witnessesOf(landing, id).length === 0) return [[id, await advance(landing, id, first.intent)]];
  try {
    return await withLease(landing, PROMOTION_LEASE, () => mergeTogether(landing, ready));
  } catch (why) {
    if (!isOrdinaryRefusal(why)) throw why;
    return ready.map(({ passed }) => [passed.id, { kind: 'refused', why }]);
  }
}

/** A rebuild that fails its tests goes on with a worker, so this may take several attempts. */
async function finishRebuild(landing: Landing, id: string): Promise<void> {
  const job = attemptJob(landing, id);
  if (landing.store.spec(id)?.seed?.kind !== 'rebuild' || !job.state()) return;
  const why = landing.store.last({ subject: job.subject, type: 'reseeded' })?.data.reason;
  landing.tell(`${why} ${id} goes through the gates again.`);
  const setback = await followJob(landing, job, landing);
  if (setback?.cause === 'launch') throw errorFor(setback);
}

/** Opens or updates the pull request for passed work, where there is a forge and no daemon to do it. */
export async function publishSpec(runtime: Runtime, id: string, signal: AbortSignal): Promise<void> {
  if (runtime.config.forge.kind === 'none' || runtime.store.spec(id)?.state !== 'passed') return;
  await advance(await openLanding(runtime, { signal }), id, {});
}
