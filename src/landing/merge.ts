import { attemptJob } from '../attempt/job.js';
import { followJob } from '../jobs/follow.js';
import type { Runtime } from '../jobs/runtime.js';
import { errorFor } from '../jobs/stop.js';
import { InputError, Refusal } from '../model/errors.js';
import type { SpecRecord } from '../model/spec-record.js';
import { advance } from './advance.js';
import { type By, type Landing, type LandingOptions, openLanding } from './context.js';
import { loadPassed } from './passed.js';

/**
 * Merges a spec's passed work into the integration branch, rebuilding it first if its base has moved. Gives the merged
 * spec, or throws a Refusal: a `NotYet` where CI has still to finish. The spec's cap on rebuilds ends the loop.
 */
export async function mergeSpec(
  runtime: Runtime,
  id: string,
  options: LandingOptions & { by: By },
): Promise<SpecRecord> {
  const { store } = runtime;
  const landing = await openLanding(runtime, options);
  for (;;) {
    const record = store.spec(id);
    if (!record) throw new InputError(`There is no spec ${id}.`, { fix: '`relay status` lists them.' });
    const job = attemptJob(runtime, id);
    if (record.seed?.kind === 'rebuild' && job.state()) {
      const why = store.last({ subject: job.subject, type: 'reseeded' })?.data.reason;
      landing.tell(`${why} ${id} goes through the gates again.`);
      const setback = await followJob(runtime, job, landing);
      if (setback?.cause === 'launch') throw errorFor(setback);
      await refuseIfUnseen(landing, store.spec(id));
    }
    const progress = await advance(landing, id, { by: options.by });
    if ('why' in progress) throw progress.why;
    if (progress.kind === 'merged') return store.spec(id) as SpecRecord;
  }
}

/** The owner asked to merge work that they could read. What a worker has made of it since, nobody has. */
async function refuseIfUnseen(landing: Landing, record: SpecRecord | undefined): Promise<void> {
  if (record?.state !== 'passed') return;
  const { id, branch, result } = await loadPassed(landing, record);
  if (result.reviewed || !result.rounds.some(({ worker }) => worker)) return;
  throw new Refusal(`A worker had to redo ${id} on the new base, and nothing has reviewed that.`, {
    fix: `Read ${branch}, then run \`relay merge ${id}\` again.`,
  });
}

/** Opens or updates the pull request for passed work, where there is a forge and no daemon to do it. */
export async function publishSpec(runtime: Runtime, id: string, signal: AbortSignal): Promise<void> {
  if (runtime.config.forge.kind === 'none' || runtime.store.spec(id)?.state !== 'passed') return;
  await advance(await openLanding(runtime, { signal }), id, {});
}
