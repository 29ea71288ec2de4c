import { attemptJob } from '../attempt/job.js';
import { unfitness } from '../jobs/fitness.js';
import type { Job } from '../jobs/job.js';
import { dueAt, runJob } from '../jobs/run-job.js';
import type { Runtime } from '../jobs/runtime.js';
import { examinationJobs } from '../landing/examination-job.js';
import { explain } from '../model/errors.js';
import { backoffMs, type Setback } from '../model/setback.js';
import { isLaunchable } from '../model/spec-state.js';
import { planJobs } from '../planning/job.js';
import { providerWaits } from '../store/provider-waits.js';
import { SharedLimits } from '../store/shared-limits.js';
import { threadJobs } from '../threads/job.js';
import { wouldWait } from './provider-wait.js';

/** Starts jobs of every kind, up to `concurrency` in all, and within the limit that all homes share. */
export class Scheduler {
  readonly #running = new Map<string, Promise<void>>();
  /** Jobs that could not even record a setback. Each is set aside for a while, so that it stops only itself. */
  readonly #setAside = new Map<string, { until: number; tries: number }>();
  /** These take long to list, and change seldom. */
  #listed: { underWay: Job[]; unlaunched: Job[] } | undefined;
  /** Its place in the line of all homes' jobs, while a job of this one waits there. */
  #place: { shared: SharedLimits; id: string } | undefined;

  constructor(
    private readonly signal: AbortSignal,
    private readonly ended: (setback: Setback | undefined) => void,
  ) {}

  get active(): number {
    return this.#running.size;
  }

  /** Something has happened that may give a plan, a thread or an examination work to do. */
  refresh(): void {
    this.#listed = undefined;
  }

  /** Gives every job that was set aside another try. One that has ended meanwhile needs the owner no more. */
  retryAll(runtime: Runtime): void {
    this.#setAside.clear();
    this.refresh();
    const unrecorded = runtime.store.foundNeeds().filter(({ code }) => code === 'cannot_record');
    if (unrecorded.length === 0) return;
    const live = new Set(Array.from(this.#candidates(runtime, false), ({ subject }) => subject));
    for (const { subject } of unrecorded) if (!live.has(subject)) runtime.store.setFoundNeed(subject, undefined);
  }

  /** Gives the time at which the first suspended job falls due. While `halted`, it only ends what is cancelled. */
  fill(runtime: Runtime, halted: boolean): number | undefined {
    let soonest: number | undefined;
    let isWaiting = false;
    for (const job of this.#candidates(runtime, halted)) {
      if (isWaiting || this.#running.size >= runtime.config.concurrency) break;
      if (this.#running.has(job.subject) || (this.#setAside.get(job.subject)?.until ?? 0) > Date.now()) continue;
      const state = job.state();
      if (!state || (halted && !state.cancelled)) continue;
      const due = dueAt(runtime, job.subject, state);
      // A launch is tried again without end, so nothing waits for it.
      if (due > Date.now()) soonest = state.suspension?.cause === 'launch' ? soonest : Math.min(soonest ?? due, due);
      else if (runtime.store.leases.holder(job.subject)) continue;
      else if (state.cancelled) this.#start(runtime, job);
      else if (!this.#startInTurn(runtime, job)) isWaiting = true;
    }
    if (!isWaiting) this.leaveLine();
    return isWaiting ? Date.now() : soonest;
  }

  /** A place that no job is waiting for would hold up the other homes. */
  leaveLine(): void {
    this.#place?.shared.leave(this.#place.id);
    this.#place = undefined;
  }

  #startInTurn(runtime: Runtime, job: Job): boolean {
    const shared = SharedLimits.on(runtime.home);
    const place = this.#place ?? (shared && { shared, id: shared.join() });
    this.#place = place && !place.shared.mayRun(place.id) ? place : undefined;
    if (!this.#place) this.#start(runtime, job, () => place?.shared.leave(place.id));
    return !this.#place;
  }

  async drained(): Promise<void> {
    this.leaveLine();
    await Promise.all(this.#running.values());
  }

  /** Work that has begun comes before the queue, which is read in order of arrival and only as far as needed. */
  *#candidates(runtime: Runtime, halted: boolean): Generator<Job> {
    const { store } = runtime;
    this.#listed ??= {
      underWay: [...examinationJobs(runtime), ...planJobs(runtime), ...threadJobs(runtime)],
      unlaunched: store
        .specs(['waiting'])
        .filter(isLaunchable)
        .map(({ id }) => attemptJob(runtime, id)),
    };
    const { underWay, unlaunched } = this.#listed;
    for (const { id } of store.eachSpec('running')) yield attemptJob(runtime, id);
    yield* underWay;
    const waits = providerWaits(store);
    for (const record of store.eachSpec('queued'))
      if (record.open || !(halted || wouldWait(runtime.config, waits, record))) yield attemptJob(runtime, record.id);
    yield* unlaunched;
  }

  #start(runtime: Runtime, job: Job, afterwards?: () => void): void {
    const { store, log } = runtime;
    const { subject } = job;
    const task = runJob(runtime, job, { signal: this.signal })
      .finally(afterwards)
      .then((outcome) => {
        this.#setAside.delete(subject);
        store.setFoundNeed(subject, undefined);
        return outcome === 'done' ? undefined : outcome;
      })
      .catch((error: unknown) => this.#failed(runtime, subject, error))
      .catch((error: unknown) => void log.error({ job: subject, err: error }, explain(error)))
      .then((setback) => {
        this.#running.delete(subject);
        this.refresh();
        this.ended(setback);
      });
    this.#running.set(subject, task);
  }

  async #failed(runtime: Runtime, subject: string, error: unknown): Promise<Setback | undefined> {
    runtime.log.warn({ job: subject, err: error }, explain(error));
    const tries = this.#setAside.get(subject)?.tries ?? 0;
    this.#setAside.set(subject, { until: Date.now() + backoffMs(tries), tries: tries + 1 });
    const reason = await unfitness(runtime);
    if (reason) return { kind: 'pause', cause: 'unfit', reason, until: null };
    const detail = `Relay cannot record its work. ${explain(error)} It tries again within ten minutes.`;
    runtime.store.setFoundNeed(subject, { code: 'cannot_record', detail, commands: ['relay resume'] });
    return undefined;
  }
}
