import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { unfitness } from '../attempt/suspension.js';
import { loadConfig } from '../config/load.js';
import { equip, type Runtime } from '../jobs/runtime.js';
import { EnvironmentError, explain } from '../model/errors.js';
import { steerPrograms } from '../planning/program.js';
import type { SandboxDriver } from '../sandbox/sandbox.js';
import { authorityFingerprint, fingerprint, homeFingerprint, SCAN_MARK } from '../store/fingerprints.js';
import { lastResumed, pausedByOwner } from '../store/pause.js';
import { updateDependencyHolds } from './dependencies.js';
import { FolderWatcher } from './folder-watcher.js';
import { BEAT_MS, type Heartbeat } from './heartbeat.js';
import { InboxReader } from './inbox.js';
import { rememberNotify } from './notify-settings.js';
import { Pauses } from './pauses.js';
import { type AttemptEnd, Scheduler } from './scheduler.js';
import { reapOrphans } from './sweep.js';
import type { Task } from './task.js';
import { makeTasks, type Tasks } from './tasks.js';

export interface DaemonOptions {
  untilIdle: boolean;
  /** Launch nothing more, and return once the running attempts have ended. */
  drain: AbortSignal;
  /** Suspend the running attempts. */
  stop: AbortSignal;
}

const FILES_PER_TURN = 16;
const REPROBE_MS = 2000;
/** `--until-idle` waits this long for a rate limit or a backoff, and no longer. */
const IDLE_HORIZON_MS = 15 * 60_000;
/** Events after which a dependency, a merge, a program or a thread may be able to move. */
const MILESTONES = [
  ...['sighted', 'attempt_finished', 'merged', 'retried', 'cancel_requested', 'escalated'],
  ...['plan_continued', 'plan_hurried', 'plan_drafted', 'plan_cancelled'],
  ...['thread_opened', 'thread_turn', 'thread_closed'],
];

/** One loop, which looks at the world and starts what is due. Nothing in a turn waits for an attempt. */
export class Daemon {
  readonly #inbox = new InboxReader();
  readonly #watcher: FolderWatcher;
  readonly #scheduler: Scheduler;
  readonly #pauses: Pauses;
  readonly #tasks: Tasks;
  readonly #drivers = new Set<SandboxDriver>();
  readonly #seen = new Map<string, string | number>();
  #reprobeAt = 0;
  #recovered = false;
  #wake = (): void => {};

  constructor(
    private runtime: Runtime,
    heartbeat: Heartbeat,
    private readonly options: DaemonOptions,
  ) {
    const wake = (): void => this.#wake();
    const onTouch = (name: string): void => {
      this.#inbox.touch(name);
      wake();
    };
    this.#watcher = new FolderWatcher(runtime.home.inbox, onTouch, wake);
    this.#scheduler = new Scheduler(options.stop, (end) => this.#attemptEnded(end), wake);
    this.#pauses = new Pauses(runtime.store, heartbeat, runtime.log);
    this.#tasks = makeTasks(() => this.runtime, options, wake);
    this.#drivers.add(runtime.driver);
    options.drain.addEventListener('abort', wake);
  }

  async run(): Promise<void> {
    try {
      for (let idle = false; !this.options.drain.aborted && !idle; ) {
        let timer: NodeJS.Timeout | undefined;
        const woken = new Promise<void>((resolve) => {
          this.#wake = resolve;
          timer = setTimeout(resolve, BEAT_MS / 2);
        });
        idle = (await this.#turn().catch((error: unknown) => this.#turnFailed(error))) && this.options.untilIdle;
        if (!idle) await woken;
        clearTimeout(timer);
      }
    } finally {
      await this.#windDown();
    }
    const unfit = this.#pauses.reason('machine') ?? this.#pauses.reason('config');
    if (!this.options.untilIdle || this.options.drain.aborted) return;
    if (unfit) throw new EnvironmentError(unfit);
    if (this.#scheduler.firstError) throw this.#scheduler.firstError;
  }

  /** True if nothing is running and nothing more can run. */
  async #turn(): Promise<boolean> {
    const { home, store } = this.runtime;
    await this.#reloadConfig();
    await this.#checkMachine();
    if (this.#changed('resumed', lastResumed(store))) this.#pauses.set('bad_key', undefined);
    if (existsSync(home.inbox)) await this.#readInbox();
    if (this.#changed('milestone', Math.max(...MILESTONES.map((type) => store.last({ type })?.seq ?? 0)))) {
      steerPrograms(store);
      updateDependencyHolds(store);
      for (const task of this.#tasks.tending) task.request();
    }
    this.#pauses.tell();

    const halted = this.#pauses.any || pausedByOwner(store);
    const canRun = this.#recovered && !this.options.drain.aborted;
    const soonest = canRun
      ? this.#scheduler.fill(this.runtime, ({ open }) => !halted || open?.cancelling === true)
      : undefined;
    const tasks = halted ? [] : [...this.#tasks.tending, this.#tasks.sweep];
    if (store.outbox.due(Date.now()).length > 0) this.#tasks.notices.request();
    for (const task of [...tasks, this.#tasks.notices]) task.startIfDue();

    const waiting = [soonest, ...tasks.map(({ dueAt }) => dueAt)].some(
      (at = Infinity) => at - Date.now() < IDLE_HORIZON_MS,
    );
    const reading = this.#inbox.pending && existsSync(home.inbox);
    if (reading) this.#wake();
    return !waiting && !reading && this.#scheduler.active === 0 && !this.#allTasks().some(({ busy }) => busy);
  }

  async #turnFailed(error: unknown): Promise<boolean> {
    this.#pauseForMachine((await unfitness(this.runtime).catch(() => undefined)) ?? explain(error));
    // Whatever this turn had noticed must be noticed again.
    this.#seen.clear();
    return this.#scheduler.active === 0;
  }

  async #reloadConfig(): Promise<void> {
    const { home, config: before, store } = this.runtime;
    if (!this.#changed('config', fingerprint(home.config))) return;
    try {
      const config = await loadConfig(home);
      const sameGear = config.repo === before.repo && isDeepStrictEqual(config.sandbox, before.sandbox);
      // Running attempts keep the runtime that they started with.
      this.runtime = { ...this.runtime, config, ...(sameGear ? {} : await equip(home, config)) };
      this.#drivers.add(this.runtime.driver);
    } catch (error) {
      this.#pauses.set('config', explain(error));
      return;
    }
    await rememberNotify(home, this.runtime.config.notify);
    this.#pauses.set('config', undefined);
    this.#pauses.set('bad_key', undefined);
    this.#scheduler.forgive(store);
  }

  async #checkMachine(): Promise<void> {
    const paused = this.#pauses.reason('machine') !== undefined;
    if (paused && Date.now() < this.#reprobeAt) return;
    if (paused || !existsSync(this.runtime.home.inbox)) {
      const unfit = await unfitness(this.runtime);
      this.#pauseForMachine(unfit);
      if (unfit) return;
    }
    if (!this.#recovered) await reapOrphans(this.runtime);
    this.#recovered = true;
  }

  async #readInbox(): Promise<void> {
    const { runtime } = this;
    const seen = homeFingerprint(runtime.home);
    const missedEvents = await this.#watcher.ensure();
    // The kernel drops events when too many come at once. A rare scan finds what that hid.
    const rescanDue = this.#changed('scan', Math.floor(performance.now() / 60_000));
    if (missedEvents || rescanDue) this.#inbox.scan(runtime);
    if (this.#changed('authority', authorityFingerprint(runtime.home))) {
      this.#inbox.reconsider(runtime);
      for (const task of this.#tasks.tending) task.request();
    }
    await this.#inbox.read(runtime, FILES_PER_TURN);
    if (!this.#inbox.pending && this.#scheduler.active === 0) runtime.store.setMark(SCAN_MARK, seen);
  }

  async #attemptEnded({ id, error }: AttemptEnd): Promise<void> {
    const { store, log } = this.runtime;
    if (error !== undefined) {
      log.warn({ spec: id, err: error }, explain(error));
      const unfit = await unfitness(this.runtime);
      if (unfit) this.#pauseForMachine(unfit);
      else this.#scheduler.setAside(this.runtime, id, error);
      return;
    }
    const suspension = store.spec(id)?.open?.suspension;
    if (suspension?.cause === 'unfit') this.#pauseForMachine(suspension.reason);
    else if (suspension?.cause === 'bad_key')
      this.#pauses.set('bad_key', `${suspension.reason} Then run \`relay resume\`, or restart the daemon.`);
    else if (!suspension) this.#pauses.forget();
  }

  #pauseForMachine(reason: string | undefined): void {
    this.#pauses.set('machine', reason);
    this.#reprobeAt = Date.now() + REPROBE_MS;
  }

  async #windDown(): Promise<void> {
    await this.#watcher.close();
    await this.#scheduler.drained();
    await Promise.all(this.#allTasks().map((task) => task.settled()));
    if (!this.options.stop.aborted) {
      this.#tasks.notices.request();
      this.#tasks.notices.startIfDue();
      await this.#tasks.notices.settled();
    }
    await Promise.allSettled([...this.#drivers].map((driver) => driver.close()));
  }

  #allTasks(): Task[] {
    return [...this.#tasks.tending, this.#tasks.sweep, this.#tasks.notices];
  }

  #changed(what: string, now: string | number): boolean {
    if (this.#seen.get(what) === now) return false;
    this.#seen.set(what, now);
    return true;
  }
}
