import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { EnvironmentError, InputError } from '../../model/errors.js';
import type { BwrapWorkspace } from '../../model/formats.js';
import { LostLayer } from '../lost-layer.js';
import { readIfValid } from '../records.js';
import type { Layer, OpenRequest, RunRequest, RunResult, Sandbox } from '../sandbox.js';
import { stampOf } from '../stamp.js';
import { DiskMeter } from './disk-meter.js';
import { endRuns, type Host, Run, type RunPlace } from './run.js';
import { makeFolder } from './run-folder.js';
import { BOOT_ID, type State, writeRecord } from './state.js';

/** `live/<id>/label.json`. */
export type LabelRecord = Omit<BwrapWorkspace, 'version'>;

export function readLabel(state: State, id: string): Promise<LabelRecord | undefined> {
  return readIfValid('bwrap-workspace', join(folderOf(state, id), 'label.json'));
}

export async function removeSandbox(state: State, id: string): Promise<void> {
  await endRuns(state, folderOf(state, id));
  await state.discard(folderOf(state, id));
}

export async function openSandbox(
  host: Host,
  { id, holder, layer, programs = {} }: OpenRequest,
): Promise<BwrapSandbox> {
  const { state, layers } = host;
  const dir = folderOf(state, id);
  const files = join(dir, 'files');
  const [viewArgs, stack] = await Promise.all([
    host.view.argsFor(programs),
    layer ? layers.find(layer.key).then((found) => found?.stack) : [],
    removeSandbox(state, id),
  ]);
  const copied = host.overlay === 'none' ? layer?.key : undefined;
  if (!stack || (copied && stack.length > 1)) throw new LostLayer();
  const label: LabelRecord = { id, holder, stack: copied ? [] : stack, copied, whole: true, unsynced_in: BOOT_ID };
  await mkdir(dir);
  if (copied) {
    writeRecord(join(dir, 'label.json'), { ...label, whole: false });
    await state.rootHelper.run(['cp', '-a', '--reflink=auto', '--', layers.filesOf(copied), files]);
  } else {
    const folders = layer ? [files] : [files, join(files, 'repo'), join(files, 'home')];
    for (const folder of folders) makeFolder(folder, 0o755);
    await state.rootHelper.giveToSandbox(folders);
  }
  writeRecord(join(dir, 'label.json'), label);
  return new BwrapSandbox(host, label, viewArgs, true);
}

export async function adoptSandbox(host: Host, request: OpenRequest): Promise<BwrapSandbox | undefined> {
  const { state, layers } = host;
  const found = await readLabel(state, request.id);
  if (!found?.whole || (found.unsynced_in ?? BOOT_ID) !== BOOT_ID) return undefined;
  const [top] = found.stack;
  if (top && (host.overlay === 'none' || !(await layers.find(top)))) return undefined;
  const label = { ...found, holder: request.holder, unsynced_in: BOOT_ID };
  await endRuns(state, folderOf(state, request.id));
  writeRecord(join(folderOf(state, request.id), 'label.json'), label);
  return new BwrapSandbox(host, label, await host.view.argsFor(request.programs ?? {}), false);
}

/** A workspace on disk. It has processes, namespaces and mounts only during a run. */
export class BwrapSandbox implements Sandbox {
  readonly #place: RunPlace;
  #current: { run: Run; result: Promise<RunResult> } | undefined;
  #state: 'held' | 'released' | 'gone' = 'held';

  constructor(
    readonly host: Host,
    readonly label: LabelRecord,
    viewArgs: string[],
    isNew: boolean,
  ) {
    const { state, layers, config } = host;
    const dir = folderOf(state, label.id);
    const written = async (): Promise<number> =>
      (await state.rootHelper.sizeOf(dir)) - (label.copied ? await layers.sizeOf(label.copied) : 0);
    const disk = new DiskMeter(state.dir, config.diskBytes, written, isNew);
    this.#place = { dir, stack: label.stack, viewArgs, disk };
  }

  async run(request: RunRequest): Promise<RunResult> {
    if (this.#state !== 'held') throw new EnvironmentError(`The sandbox ${this.label.id} has ended.`);
    if (this.#current) throw new Error(`The sandbox ${this.label.id} is already running a command.`);
    const run = new Run(this.host, this.#place, request);
    this.#current = { run, result: run.result() };
    try {
      return await this.#current.result;
    } finally {
      this.#current = undefined;
    }
  }

  async cpuMs(): Promise<number | undefined> {
    return this.#current?.run.cpuMs();
  }

  stamp(): string | undefined {
    return this.label.stack.length > 0 ? stampOf(join(this.#place.dir, 'files')) : undefined;
  }

  async freeze(key: string): Promise<Layer> {
    checkName(key);
    if (this.#state !== 'held') throw new EnvironmentError(`The sandbox ${this.label.id} has ended.`);
    await this.#leave('released');
    await this.host.layers.add(key, this.#place.dir, this.label.stack);
    this.#state = 'gone';
    return { key };
  }

  async release(): Promise<void> {
    if (this.#state !== 'held') return;
    await this.#leave('released');
    await this.host.state.rootHelper.run(['sync', '--file-system', this.#place.dir]);
    writeRecord(join(this.#place.dir, 'label.json'), { ...this.label, unsynced_in: undefined });
  }

  async destroy(): Promise<void> {
    if (this.#state === 'gone') return;
    await this.#leave('gone');
    await this.host.state.discard(this.#place.dir);
  }

  async #leave(state: 'released' | 'gone'): Promise<void> {
    this.#state = state;
    this.#current?.run.stop('aborted');
    await this.#current?.result.catch(() => undefined);
  }
}

function folderOf(state: State, id: string): string {
  return join(state.live, checkName(id));
}

/** Ids and keys become folder names and mount options. */
export function checkName(name: string): string {
  if (/^(?!\.+$)[\w.-]{1,200}$/.test(name)) return name;
  throw new InputError(`${JSON.stringify(name)} cannot name a sandbox or a layer.`);
}
