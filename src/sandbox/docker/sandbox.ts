import { randomUUID } from 'node:crypto';
import { chmod, readdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Duplex } from 'node:stream';
import type { MountSettings } from 'dockerode';
import { execa } from 'execa';
import type { SandboxConfig } from '../../model/config.js';
import type { DockerWorkspace } from '../../model/formats.js';
import type { LayerStore } from '../container/layers.js';
import { checkLayerKey, checkRelativePath } from '../container/names.js';
import { ContainerSandbox } from '../container/sandbox.js';
import { INSIDE, type Layer, type RunRequest, type RunResult } from '../sandbox.js';
import { stampOf } from '../stamp.js';
import type { Abilities } from './abilities.js';
import { startContainer, WRITTEN } from './container.js';
import type { Engine } from './engine.js';
import type { Image } from './image.js';
import { labelsFor } from './labels.js';
import { explainLoss } from './loss.js';
import { bind, makeReadableFolder, overlayMount } from './mounts.js';
import type { DockerStorage } from './storage.js';
import { makeOpenFolder, treeIn } from './workspaces.js';

export interface DockerSandboxPlan {
  engine: Engine;
  storage: DockerStorage;
  layers: LayerStore;
  config: SandboxConfig;
  homeId: string;
  image: Image;
  abilities: Abilities;
  record: DockerWorkspace;
  folder: string;
  mounts: MountSettings[];
}

export class DockerSandbox extends ContainerSandbox {
  #container: { id: string; scratch: string } | undefined;

  constructor(private readonly plan: DockerSandboxPlan) {
    super({ ...plan.config.env, ...(plan.record.below.length > 0 && { RELAY_WRITTEN: WRITTEN }) });
  }

  stamp(): string | undefined {
    return this.plan.record.below.length > 0 ? stampOf(treeIn(this.plan.folder)) : undefined;
  }

  async freeze(key: string): Promise<Layer> {
    const { layers, folder, record } = this.plan;
    checkLayerKey(key);
    const bytes = await this.measure();
    this.end();
    await this.stopProcesses();
    await execa('sync', ['--file-system', folder]);
    return layers.add(key, folder, { bytes, below: record.below });
  }

  protected async connect(): Promise<Duplex> {
    const { engine, config, homeId, image, abilities, record, folder } = this.plan;
    await this.stopProcesses();
    const scratch = join(folder, `scratch-${randomUUID().slice(0, 8)}`);
    const labels = labelsFor(homeId, record);
    const mounts = [...this.plan.mounts, await this.#workspaceMount(scratch, labels), bind(treeIn(folder), WRITTEN)];
    const bounds = { diskBytes: config.diskBytes + record.copied_bytes, limits: abilities.limits };
    const { id, socket } = await startContainer(engine, { image, config, labels, scratch, mounts, ...bounds });
    this.#container = { id, scratch };
    return socket;
  }

  protected async stage(inputs: NonNullable<RunRequest['inputs']>): Promise<void> {
    if (!this.#container) throw new Error('The sandbox has no container.');
    const dir = join(this.#container.scratch, 'in');
    for (const name of await readdir(dir)) await rm(join(dir, name), { recursive: true });
    for (const [name, content] of Object.entries(inputs)) {
      const path = join(dir, checkRelativePath(name));
      makeReadableFolder(dirname(path));
      await writeFile(path, content);
      await chmod(path, 0o644);
    }
  }

  protected async explainLoss(reason: string): Promise<RunResult> {
    try {
      return await explainLoss(this.plan.engine, this.#container?.id ?? '', reason);
    } finally {
      await this.stopProcesses().catch(() => undefined);
    }
  }

  protected async stopProcesses(): Promise<void> {
    const container = this.#container;
    if (!container) return;
    await this.plan.engine.remove(container.id);
    await this.plan.storage.discard(container.scratch);
    this.#container = undefined;
  }

  protected async remove(): Promise<void> {
    if (this.#container) this.plan.storage.discardContainer(this.#container.id);
    await this.plan.storage.discard(this.plan.folder);
  }

  async #workspaceMount(scratch: string, labels: Record<string, string>): Promise<MountSettings> {
    const { layers, record, folder, abilities } = this.plan;
    if (record.below.length === 0) return bind(treeIn(folder), INSIDE.workspace, 'rw');
    const work = join(scratch, 'work');
    await makeOpenFolder(work);
    const lower = record.below.map((key) => treeIn(layers.folder(key)));
    return overlayMount({ lower, upper: treeIn(folder), work, ...abilities }, labels);
  }
}
