import { awakeMs } from '../host/awake-clock.js';
import { classify, describeSuspension, type Setback, type Stop, WAITS_FOR_PROVIDER } from '../model/setback.js';
import { lastResumed, lastResumedAt, pausedByOwner } from '../store/pause.js';
import type { Job, JobContext, JobState, RunDetails } from './job.js';
import { ifLeaseFree } from './lease.js';
import type { Runtime } from './runtime.js';
import { redactorFor } from './session.js';
import { dailyCap } from './spending.js';
import { Stopped, stopFor } from './stop.js';
import { abortedByCtrlZ } from './terminal-stop.js';

const POLL_MS = 200;

const CANCELLED: Stop = { cause: 'cancelled', reason: 'Cancelled by the owner.' };
const INTERRUPTED: Stop = { cause: 'interrupted', reason: 'Relay was interrupted.' };
const SHUTDOWN: Stop = { cause: 'shutdown', reason: 'Relay was stopped. The work goes on when it runs again.' };
const STEERED: Stop = { cause: 'steered', reason: 'The owner has given feedback, and the work goes on with it.' };
const PAUSED: Stop = { cause: 'paused', reason: 'Relay is paused. `relay resume` goes on.' };

export interface RunOptions {
  /** Suspends the job. */
  signal: AbortSignal;
  /** Where the journal stood when the owner asked for this job. A pause from before then does not hold it back. */
  askedAt?: number;
}

/** When a job can next run. */
export function dueAt(runtime: Runtime, subject: string, state: JobState): number {
  const { store, configuredAt } = runtime;
  const { suspension, suspendedAt, cancelled } = state;
  if (cancelled || !suspension?.until) return 0;
  if (suspension.cause === 'daily_cap' && !dailyCap(runtime)) return 0;
  if (suspendedAt && Date.parse(suspendedAt) < Math.max(configuredAt, lastResumedAt(store))) return 0;
  if (WAITS_FOR_PROVIDER.includes(suspension.cause) && lastResumed(store) > (store.last({ subject })?.seq ?? 0))
    return 0;
  return Date.parse(suspension.until);
}

/**
 * Runs a job once, under its lease, and records any setback. Undefined if it was not due, or another holder has it. It
 * rejects only where nothing can be recorded, which leaves the job as resumable as a crash does.
 */
export function runJob(runtime: Runtime, job: Job, options: RunOptions): Promise<Setback | 'done' | undefined> {
  return abortedByCtrlZ((ctrlZ) =>
    ifLeaseFree(runtime, job.subject, async () => {
      const state = job.state();
      if (!state || dueAt(runtime, job.subject, state) > Date.now()) return undefined;
      if (state.cancelled) return setBack(runtime, job, state, CANCELLED, {});
      // It is running, yet its lease was free: the last holder died.
      if (state.running) return setBack(runtime, job, state, INTERRUPTED, {});
      if (pausedByOwner(runtime.store, options.askedAt)) return undefined;
      return runWatched(runtime, job, state, [options.signal, ctrlZ], options.askedAt);
    }),
  );
}

async function runWatched(
  runtime: Runtime,
  job: Job,
  state: JobState,
  shutdowns: AbortSignal[],
  askedAt: number | undefined,
): Promise<Setback | 'done'> {
  const { store, log } = runtime;
  const { timeoutMs } = state.limits;
  const began = awakeMs() - (state.elapsedMs ?? 0);
  const controller = new AbortController();
  const { signal } = controller;
  const abort = (stop: Stop): void => controller.abort(new Stopped(stop));
  const context: JobContext = {
    signal,
    elapsedMs: () => Math.round(awakeMs() - began),
    dailyCap: () => dailyCap(runtime),
    demandUnpaused(): void {
      if (pausedByOwner(store, askedAt)) throw new Stopped(PAUSED);
    },
  };

  let seen: number | undefined;
  const check = (): void => {
    const seq = store.last({ subject: job.subject })?.seq;
    if (seq !== seen) {
      const now = job.state();
      if (isUnwanted(now)) abort(CANCELLED);
      else if (now?.steering && now.steering !== state.steering) abort(STEERED);
    }
    seen = seq;
    if (shutdowns.some(({ aborted }) => aborted)) abort(SHUTDOWN);
    if (context.elapsedMs() >= timeoutMs)
      abort({ cause: 'timeout', reason: `It ran past limits.timeout (${timeoutMs / 1000} s).` });
  };
  check();
  const timer = setInterval(check, POLL_MS);
  for (const shutdown of shutdowns) shutdown.addEventListener('abort', check);
  try {
    await job.run(context).finally(() => {
      clearInterval(timer);
      for (const shutdown of shutdowns) shutdown.removeEventListener('abort', check);
    });
    return 'done';
  } catch (thrown) {
    const error: unknown = signal.aborted ? signal.reason : thrown;
    if (!(error instanceof Stopped)) log.debug({ job: job.subject, err: error }, 'the run failed');
    const ranMs = context.elapsedMs();
    const stop = await stopFor(runtime, error);
    const agentRun = error instanceof Stopped ? error.run : undefined;
    // Tries that meet only an outage must not use up the deadline.
    const elapsedMs = stop.cause === 'outage' && !agentRun?.good_call ? (state.elapsedMs ?? 0) : ranMs;
    const details = { elapsedMs, agentRun, provider: stop.provider };
    const now = job.state();
    return setBack(runtime, job, now ?? state, isUnwanted(now) ? CANCELLED : stop, details);
  }
}

function isUnwanted(state: JobState | undefined): boolean {
  return !state || state.cancelled === true;
}

async function setBack(
  runtime: Runtime,
  job: Job,
  { suspensions, limits }: JobState,
  stop: Stop,
  details: RunDetails,
): Promise<Setback> {
  const redact = await redactorFor(runtime.config);
  const setback = classify({ ...stop, reason: redact(stop.reason) }, suspensions, limits, Date.now());
  await job.record(setback, details);
  const news = setback.kind === 'give_up' ? setback.reason : `suspended: ${describeSuspension(setback)}`;
  runtime.log.info({ job: job.subject, cause: setback.cause }, news);
  return setback;
}
