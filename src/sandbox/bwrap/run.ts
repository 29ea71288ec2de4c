import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SandboxConfig } from '../../model/config.js';
import { EnvironmentError } from '../../model/errors.js';
import type { RunRequest, RunResult } from '../sandbox.js';
import { INSIDE } from '../sandbox.js';
import type { CgroupParents } from './cgroup-parents.js';
import { Cgroup, removeCgroups } from './cgroups.js';
import type { DiskMeter } from './disk-meter.js';
import { type Launched, launch } from './launch.js';
import type { Layers } from './layers.js';
import { endNamespace, usageOf } from './processes.js';
import { OWNER_IS_ROOT } from './root-helper.js';
import { RunFolder } from './run-folder.js';
import { namesIn, readRecord, type State, writeRecord } from './state.js';
import type { View } from './view.js';

const POLL_MS = 200;
const WRITTEN = '/run/relay/written';
const KILLED = 137;

/** What all sandboxes of a driver share, as its probe found it. */
export interface Host {
  config: SandboxConfig;
  state: State;
  layers: Layers;
  view: View;
  cgroups: CgroupParents;
  syscallFilter: Buffer | undefined;
  overlay: 'volatile' | 'synced' | 'none';
}

export interface RunPlace {
  dir: string;
  /** The layers under `dir/files`, nearest first. With none, that folder is the whole workspace. */
  stack: string[];
  viewArgs: string[];
  disk: DiskMeter;
}

/** One command in one set of namespaces. */
export class Run {
  readonly #cgroup: Cgroup;
  readonly #folder: RunFolder;
  readonly #over = new AbortController();
  #launched: Launched | undefined;
  #init: string | undefined;
  #stopped: RunResult['stopped'];

  constructor(
    readonly host: Host,
    readonly place: RunPlace,
    readonly request: RunRequest,
  ) {
    this.#cgroup = new Cgroup(host.cgroups);
    this.#folder = new RunFolder(place.dir);
  }

  async result(): Promise<RunResult> {
    const { signal, outputs } = this.request;
    if (signal?.aborted) return { exitCode: KILLED, stopped: 'aborted' };
    signal?.addEventListener('abort', () => this.stop('aborted'), { signal: this.#over.signal });
    try {
      const exitCode = await this.#execute();
      const delivered = !outputs || (await this.#folder.deliverOutputs(outputs, this.host.state.rootHelper));
      const stopped = this.#stopped ?? (delivered ? undefined : 'outputs');
      return stopped ? { exitCode, stopped } : { exitCode };
    } finally {
      this.#over.abort();
      await Promise.all([this.#folder.closeGateway(), removeCgroups(this.#cgroup.folders)]);
      await this.host.state.discard(this.#folder.dir);
    }
  }

  stop(reason: NonNullable<RunResult['stopped']>): void {
    if (this.#over.signal.aborted) return;
    this.#stopped ??= reason;
    // A failure to end it is met again, and reported, when the run winds up.
    if (this.#init) endNamespace(this.#init).catch(() => undefined);
    this.#launched?.hangUp();
  }

  async cpuMs(): Promise<number | undefined> {
    if (!this.#init) return undefined;
    return this.#cgroup.cpuMs() ?? (await usageOf(this.#init, this.host.config)).cpuMs;
  }

  async #execute(): Promise<number> {
    const { host, place, request } = this;
    // Both are written before the command is sent, so that another process can end whatever this one leaves.
    const record = (name: string, fields: object): void =>
      writeRecord(join(this.#folder.dir, name), { ...fields, folder: inodeOf(this.#folder.dir) });
    const [runArgs] = await Promise.all([this.#folder.create(request), place.disk.resume()]);
    if (this.#cgroup.folders.length > 0) record('cgroups.json', { cgroups: this.#cgroup.folders });
    this.#cgroup.create(host.config);
    if (this.#stopped) return KILLED;

    const launched = this.#launch(runArgs);
    launched.ended.catch(() => undefined);
    this.#launched = launched;
    let exitCode: number;
    try {
      this.#init = await launched.init;
      if (this.#init && !this.#stopped) {
        record('init.json', { init: this.#init });
        launched.send();
        void this.#poll(() => this.#breach());
        void this.#poll(async () => ((await place.disk.exceeded()) ? 'disk' : undefined));
      }
      exitCode = await launched.ended;
    } finally {
      this.#over.abort();
      launched.hangUp();
      if (this.#init) await endNamespace(this.#init);
    }

    if (this.#stopped) return KILLED;
    this.#stopped = this.#cgroup.breach() ?? ((await place.disk.exceeded()) ? 'disk' : undefined);
    if (launched.started() || this.#stopped) return exitCode;
    throw new EnvironmentError(`The sandbox did not start: ${launched.complaint() || `exit status ${exitCode}`}`, {
      fix: 'Run `relay doctor`.',
    });
  }

  #launch(runArgs: string[]): Launched {
    const { state, layers, view, config, overlay, syscallFilter } = this.host;
    const { dir, stack, viewArgs } = this.place;
    const files = join(dir, 'files');
    const layered = stack.length > 0;
    const workspace = layered
      ? ['--bind', join(state.dir, 'merged'), INSIDE.workspace, '--ro-bind', files, WRITTEN]
      : ['--bind', files, INSIDE.workspace];
    const work = join(this.#folder.dir, 'work');
    const plan = {
      rootHelper: state.rootHelper,
      stateDir: state.dir,
      overlayOptions: layered ? layers.overlayOptions(stack, files, work, overlay === 'volatile') : '',
      cgroupFiles: this.#cgroup.joinFiles,
      mounts: [...runArgs, ...workspace, ...viewArgs],
      syscallFilter,
      // Above the limit, so that polling sees the breach. A root owner's sandboxes share one count, that of their UID.
      maxTasks: this.#cgroup.has('pids') ? undefined : config.pids * (OWNER_IS_ROOT ? 8 : 2),
    };
    return launch(plan, this.request, { ...view.env, ...(layered && { RELAY_WRITTEN: WRITTEN }), ...this.request.env });
  }

  async #poll(check: () => Promise<RunResult['stopped']>): Promise<void> {
    const { signal } = this.#over;
    while (await sleep(POLL_MS, true, { signal }).catch(() => false)) {
      const breach = await check().catch(() => undefined);
      if (breach) return this.stop(breach);
    }
  }

  async #breach(): Promise<'memory' | 'pids' | undefined> {
    const { config } = this.host;
    const enforced = this.#cgroup.breach();
    if (enforced || (this.#cgroup.has('memory') && this.#cgroup.has('pids'))) return enforced;
    const usage = await usageOf(this.#init as string, config);
    if (usage.tasks > config.pids) return 'pids';
    return usage.memoryBytes > config.memoryBytes ? 'memory' : undefined;
  }
}

/** Ends and clears away the runs of a sandbox that another process, or none, is attending. */
export async function endRuns(state: State, sandboxDir: string): Promise<void> {
  for (const name of (await namesIn(sandboxDir)).filter((entry) => entry.startsWith('run-'))) {
    const started = await readOwnRecord<{ init: string }>(join(sandboxDir, name), 'init.json');
    if (started) await endNamespace(started.init);
    const limited = await readOwnRecord<{ cgroups: string[] }>(join(sandboxDir, name), 'cgroups.json');
    await removeCgroups(limited?.cgroups ?? []);
    await state.discard(join(sandboxDir, name));
  }
}

/** In a copy of a running home, a run's records name the original's processes. Only the folder they were written in counts. */
async function readOwnRecord<T>(folder: string, name: string): Promise<T | undefined> {
  const record = await readRecord<T & { folder?: string }>(join(folder, name));
  return record?.folder && record.folder === inodeOf(folder) ? record : undefined;
}

function inodeOf(path: string): string | undefined {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.dev}:${stats.ino}`;
}
