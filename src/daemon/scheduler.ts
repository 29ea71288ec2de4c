import { isDue, runAttempt } from '../attempt/run-spec.js';
import type { Runtime } from '../jobs/runtime.js';
import { explain } from '../model/errors.js';
import { specSubject } from '../model/journal.js';
import type { SpecRecord } from '../model/spec-record.js';
import type { Store } from '../store/store.js';

const RETRY_MS = 10_000;
const LONGEST_RETRY_MS = 10 * 60_000;
const LAUNCH_HOLD = 'launch';

export interface AttemptEnd {
  id: string;
  /** Why it could not be launched or recorded. */
  error?: unknown;
}

/** Starts attempts, up to `concurrency`: those that a dead process left first, then the queue in order of arrival. */
export class Scheduler {
  readonly #running = new Map<string, Promise<void>>();
  /** Specs whose last try failed outright. Each is set aside for a while, so that it stops only itself. */
  readonly #setAside = new Map<string, { until: number; error: unknown }>();
  readonly #waits = new Map<string, number>();

  constructor(
    private readonly signal: AbortSignal,
    private readonly ended: (end: AttemptEnd) => Promise<void>,
    private readonly wake: () => void,
  ) {}

  get active(): number {
    return this.#running.size;
  }

  get firstError(): unknown {
    return this.#setAside.values().next().value?.error;
  }

  /** Gives the time at which the first suspended attempt falls due, if any is waiting. */
  fill(runtime: Runtime, eligible: (record: SpecRecord) => boolean): number | undefined {
    const { store, config } = runtime;
    this.#release(store, (until) => until <= Date.now());
    let soonest: number | undefined;
    for (const state of ['running', 'queued'] as const) {
      for (const record of store.eachSpec(state)) {
        if (this.#running.size >= config.concurrency) return soonest;
        const { id, open } = record;
        if (this.#running.has(id) || this.#setAside.has(id) || !eligible(record)) continue;
        if (!isDue(record, Date.now()))
          soonest = Math.min(soonest ?? Infinity, Date.parse(open?.suspension?.until as string));
        else if (!store.leases.holder(specSubject(id))) this.#start(runtime, id);
      }
    }
    return soonest;
  }

  /** Gives every spec that was set aside, by this daemon or an earlier one, another try. */
  forgive(store: Store): void {
    this.#setAside.clear();
    this.#waits.clear();
    for (const { id } of store.specs(['waiting'])) releaseHold(store, id);
  }

  setAside({ store }: Runtime, id: string, error: unknown): void {
    const wait = Math.min(2 * (this.#waits.get(id) ?? RETRY_MS / 2), LONGEST_RETRY_MS);
    this.#waits.set(id, wait);
    this.#setAside.set(id, { until: Date.now() + wait, error });
    const reason = `It could not be launched. ${explain(error)}`;
    if (store.spec(id)?.open === null) store.apply(id, { type: 'held', by: LAUNCH_HOLD, reason });
    // One cause may hold a thousand specs. It is news again once something has launched.
    const told = store.last<{ reason: string }>({ subject: 'daemon', type: 'launch_failed' });
    if (told?.data.reason === reason && told.seq > (store.last({ type: 'attempt_started' })?.seq ?? 0)) return;
    store.append('daemon', 'launch_failed', { reason }, { event: 'blocked', about: id, message: reason });
  }

  async drained(): Promise<void> {
    await Promise.all(this.#running.values());
  }

  #release(store: Store, due: (until: number) => boolean): void {
    for (const [id, { until }] of this.#setAside) {
      if (!due(until)) continue;
      releaseHold(store, id);
      this.#setAside.delete(id);
    }
  }

  #start(runtime: Runtime, id: string): void {
    const task = runAttempt(runtime, id, this.signal)
      .then(
        () => this.ended({ id }),
        (error: unknown) => this.ended({ id, error }),
      )
      .catch((error: unknown) => runtime.log.error({ spec: id, err: error }, explain(error)))
      .finally(() => {
        this.#running.delete(id);
        this.wake();
      });
    this.#running.set(id, task);
  }
}

function releaseHold(store: Store, id: string): void {
  if (store.spec(id)?.holds[LAUNCH_HOLD]) store.apply(id, { type: 'held', by: LAUNCH_HOLD, reason: null });
}
