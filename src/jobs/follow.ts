import { setTimeout as sleep } from 'node:timers/promises';
import { describeSuspension, type Setback } from '../model/setback.js';
import { pausedByOwner } from '../store/pause.js';
import type { Job } from './job.js';
import { whileFollowing } from './lease.js';
import { dueAt, type RunOptions, runJob } from './run-job.js';
import type { Runtime } from './runtime.js';

const POLL_MS = 100;

export interface FollowOptions extends RunOptions {
  /** Told once of each wait. */
  tell?(news: string): void;
  /** While this holds, the job is left to another process. */
  leave?(): boolean;
  /** Ends the following between two runs. */
  enough?(): boolean;
}

/**
 * Runs a job in this process, or watches whoever does, until it has nothing to do or must wait for the owner. Gives the
 * setback of the last run here, if it had one.
 */
export function followJob(runtime: Runtime, job: Job, options: FollowOptions): Promise<Setback | undefined> {
  return whileFollowing(runtime, job.subject, () => runOrWatch(runtime, job, options));
}

async function runOrWatch(runtime: Runtime, job: Job, options: FollowOptions): Promise<Setback | undefined> {
  const { store } = runtime;
  let setback: Setback | undefined;
  let told: string | null | undefined;
  for (let state = job.state(); state && !options.signal.aborted && !options.enough?.(); state = job.state()) {
    if (!state.running && !state.cancelled && pausedByOwner(store, options.askedAt)) break;
    const due = dueAt(runtime, job.subject, state) <= Date.now();
    if (!due && state.suspension && state.suspension.until !== told) {
      options.tell?.(describeSuspension(state.suspension));
      told = state.suspension.until;
    }
    const free = due && !options.leave?.() && !store.leases.holder(job.subject);
    const outcome = free ? await runJob(runtime, job, options) : undefined;
    if (!outcome) await sleep(POLL_MS);
    else setback = outcome === 'done' ? undefined : outcome;
    if (setback?.kind === 'pause' || setback?.cause === 'launch') break;
  }
  return setback;
}
