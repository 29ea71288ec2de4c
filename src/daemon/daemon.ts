import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { loadConfig } from '../config/load.js';
import { awaitsTeamPolicy } from '../config/team-policy.js';
import { leaveFolderIfGone } from '../host/files.js';
import { plainUnfitness, unfitness } from '../jobs/fitness.js';
import { equip, type Runtime } from '../jobs/runtime.js';
import { EXAMINATION_SUBJECTS } from '../landing/examination-state.js';
import { EnvironmentError, explain } from '../model/errors.js';
import type { EventType } from '../model/events.js';
import { ACCOUNT_CAUSES, isAccountCause, type Setback } from '../model/setback.js';
import { needsOf } from '../needs/needs.js';
import type { SandboxDriver } from '../sandbox/sandbox.js';
import {
  authorityFingerprint,
  configFingerprint,
  homeFingerprint,
  isBeingSaved,
  SCAN_MARK,
} from '../store/fingerprints.js';
import { lastResumed, pausedByOwner } from '../store/pause.js';
import { FolderWatcher } from './folder-watcher.js';
import { BEAT_MS, type Heartbeat } from './heartbeat.js';
import { InboxReader } from './inbox.js';
import { rememberNotify } from './notify-settings.js';
import { Pauses } from './pauses.js';
import { reopenUnderRaisedCaps } from './raised-caps.js';
import { Scheduler } from './scheduler.js';
import { settle } from './settle.js';
import { reapOrphans } from './sweep.js';
import { makeTasks, type Tasks } from './tasks.js';

export interface DaemonOptions {
  untilIdle: boolean;
  /** Start nothing more, and return once the running jobs have ended. */
  drain: AbortSignal;
  /** Suspend the running jobs. */
  stop: AbortSignal;
}

const FILES_PER_TURN = 16;
const REPROBE_MS = 2000;
/** `--until-idle` waits this long for a rate limit or a backoff, and no longer. */
const IDLE_HORIZON_MS = 15 * 60_000;
/** Events after which a dependency, a merge, a program or a thread may be able to move. */
const MILESTONES: EventType[] = [
  ...(['sighted', 'attempt_finished', 'attempt_lost', 'launch_delayed', 'merged', 'unmerged', 'escalated'] as const),
  ...(['retried', 'answered', 'waived', 'cancel_requested', 'dismissed', 'history_dropped', 'resumed'] as const),
  ...(['accepted', 'revised', 'reverted', 'cap_raised'] as const),
  ...(['plan_requested', 'plan_continued', 'plan_drafted', 'plan_approved', 'plan_cancelled'] as const),
  ...(['plan_stopped', 'plan_filed'] as const),
  ...(['thread_opened', 'thread_turn', 'thread_closed'] as const),
];

/** What `--until-idle` exits 3 for. */
const FAULTS = ['unfit', 'bad_config', 'cannot_launch', 'cannot_record'];

/** One loop, which looks at the world and starts what is due. Nothing in a turn waits for a job. */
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
  #toldPauses = '';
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
    this.#scheduler = new Scheduler(options.stop, (setback) => this.#jobEnded(setback));
    this.#pauses = new Pauses(heartbeat, runtime.log);
    this.#tasks = makeTasks(() => this.runtime, this.#pauses, options.stop, wake);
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
        const finished = await this.#turn().catch((error: unknown) => this.#turnFailed(error));
        this.#tellOwner();
        idle = finished && this.options.untilIdle && !Object.values(this.#tasks).some(({ busy }) => busy);
        if (!idle) await woken;
        clearTimeout(timer);
      }
    } finally {
      await this.#windDown();
    }
    if (!this.options.untilIdle || this.options.drain.aborted) return;
    const needs = needsOf(this.runtime.home, this.runtime.store, { pauses: this.#pauses.all });
    const fault = needs.find(({ code }) => FAULTS.includes(code));
    if (fault) throw new EnvironmentError(fault.detail);
  }

  /** True if no job is running and no more can run. */
  async #turn(): Promise<boolean> {
    const { home, store } = this.runtime;
    leaveFolderIfGone();
    await this.#reloadConfig();
    await this.#checkMachine();
    if (this.#changed('resumed', lastResumed(store))) this.#tryAgain();
    if (existsSync(home.inbox)) await this.#readInbox();
    if (this.#changed('milestone', Math.max(...MILESTONES.map((type) => store.last({ type })?.seq ?? 0)))) {
      reopenUnderRaisedCaps(this.runtime);
      settle(store);
      this.#scheduler.refresh();
      this.#tasks.landing.request();
      this.#tasks.needs.request();
    }
    if (this.#changed('examination', store.last({ type: 'examination_requested' })?.seq ?? 0))
      this.#scheduler.refresh();
    const examined = EXAMINATION_SUBJECTS.map((subject) => store.last({ subject, type: 'record_sealed' })?.seq);
    if (this.#changed('examined', examined.join())) this.#tasks.landing.request();

    const halted = this.#pauses.all.length > 0 || pausedByOwner(store);
    const canRun = this.#recovered && !this.options.drain.aborted;
    const soonest =
      (canRun ? this.#scheduler.fill(this.runtime, halted || awaitsTeamPolicy(this.runtime.config)) : undefined) ??
      Infinity;
    if (!halted) for (const task of [this.#tasks.landing, this.#tasks.intake, this.#tasks.sweep]) task.startIfDue();

    const reading = this.#inbox.pending && existsSync(home.inbox);
    if (reading) this.#wake();
    return (
      soonest - Date.now() >= IDLE_HORIZON_MS && !reading && this.#scheduler.active === 0 && !this.#tasks.landing.busy
    );
  }

  /** Apart from the turn, whose failure may be the very thing to tell of. */
  #tellOwner(): void {
    const { needs, notices } = this.#tasks;
    const pauses = JSON.stringify(this.#pauses.all);
    if (pauses !== this.#toldPauses) needs.request();
    this.#toldPauses = pauses;
    // A dependency may be among the files that are still to be read.
    if (!this.#inbox.pending || this.#pauses.all.length > 0) needs.startIfDue();
    if (this.runtime.store.outbox.due(Date.now()).length > 0) notices.request();
    notices.startIfDue();
  }

  async #turnFailed(error: unknown): Promise<boolean> {
    this.#pauseForMachine((await unfitness(this.runtime).catch(() => undefined)) ?? explain(error));
    // Whatever this turn had noticed must be noticed again.
    this.#seen.clear();
    this.#scheduler.leaveLine();
    return this.#scheduler.active === 0;
  }

  async #reloadConfig(): Promise<void> {
    const { home, config: before } = this.runtime;
    if (!this.#changed('config', configFingerprint(home))) return;
    // Half of a file may be valid, and lack the reviewer or a limit.
    if (await isBeingSaved(home.config)) return this.#wake();
    try {
      const config = await loadConfig(home);
      const sameGear = config.repo === before.repo && isDeepStrictEqual(config.sandbox, before.sandbox);
      // Running jobs keep the runtime that they started with.
      this.runtime = {
        ...this.runtime,
        config,
        configuredAt: Date.now(),
        ...(sameGear ? {} : await equip(home, config)),
      };
      this.#drivers.add(this.runtime.driver);
    } catch (error) {
      // Another save may have begun since.
      if (configFingerprint(home) === this.#seen.get('config')) this.#pauses.set('bad_config', explain(error));
      return;
    }
    await rememberNotify(home, this.runtime.config.notify);
    this.#pauses.set('bad_config', undefined);
    this.#tryAgain();
  }

  /** The owner has acted, and may have mended whatever held work up. */
  #tryAgain(): void {
    for (const cause of ACCOUNT_CAUSES) this.#pauses.set(cause, undefined);
    this.#seen.delete('milestone');
    this.#reprobeAt = 0;
    this.#scheduler.retryAll(this.runtime);
  }

  async #checkMachine(): Promise<void> {
    const paused = this.#pauses.detail('unfit') !== undefined;
    if (paused && Date.now() < this.#reprobeAt) return;
    if (paused || plainUnfitness(this.runtime)) {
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
    // `--until-idle` must not end before the watcher has told of a draft.
    const filed = this.#changed('filed', runtime.store.last({ type: 'plan_filed' })?.seq ?? 0);
    if (missedEvents || rescanDue || filed) this.#inbox.scan(runtime);
    if (this.#changed('authority', authorityFingerprint(runtime.home))) {
      this.#inbox.reconsider(runtime);
      this.#tasks.landing.request();
      this.#tasks.needs.request();
    }
    await this.#inbox.read(runtime, FILES_PER_TURN);
    if (!this.#inbox.pending && this.#scheduler.active === 0) runtime.store.setMark(SCAN_MARK, seen);
  }

  #jobEnded(setback: Setback | undefined): void {
    if (setback?.kind === 'pause' && isAccountCause(setback.cause)) this.#pauses.set(setback.cause, setback.reason);
    else if (setback?.kind === 'pause') this.#pauseForMachine(setback.reason);
    this.#tasks.needs.request();
    this.#wake();
  }

  #pauseForMachine(reason: string | undefined): void {
    this.#pauses.set('unfit', reason);
    this.#reprobeAt = Date.now() + REPROBE_MS;
  }

  async #windDown(): Promise<void> {
    await this.#watcher.close();
    await this.#scheduler.drained();
    await Promise.all(Object.values(this.#tasks).map((task) => task.settled()));
    if (!this.options.stop.aborted) for (const task of [this.#tasks.needs, this.#tasks.notices]) await task.runNow();
    await Promise.allSettled([...this.#drivers].map((driver) => driver.close()));
  }

  #changed(what: string, now: string | number): boolean {
    if (this.#seen.get(what) === now) return false;
    this.#seen.set(what, now);
    return true;
  }
}
