import { type Duplex, PassThrough } from 'node:stream';
import { TailSink } from '../../host/streams.js';
import type { SandboxConfig } from '../../model/config.js';
import { EnvironmentError } from '../../model/errors.js';
import { oneLine } from '../../model/text.js';
import { checkLayerKey } from '../container/names.js';
import { supervisorCommand } from '../container/runtime.js';
import { ContainerSandbox } from '../container/sandbox.js';
import { INSIDE, type Layer, type RunRequest, type RunResult } from '../sandbox.js';
import { type Archive, saveArchive } from './archive.js';
import type { ArchiveStore, StoredArchive } from './archive-store.js';
import type { ExecStream } from './exec.js';
import { explainLoss } from './loss.js';
import { KILL_ALL, type Pod } from './pod.js';
import { sandboxStatus } from './pod-status.js';
import type { Sidecar } from './sidecar.js';

/** The workspace's own folder belongs to the node, so the archive holds only what is in it. */
const PACK = 'find . -mindepth 1 -maxdepth 1 -print0 | tar -c --format=posix --sparse --null -T -';
const UNPACK = 'tar -xpi --delay-directory-restore';

export interface PodSandboxPlan {
  pod: Pod;
  sidecar: Sidecar;
  archives: ArchiveStore;
  config: SandboxConfig;
  diskBytes: number;
}

export class PodSandbox extends ContainerSandbox {
  #stream: ExecStream | undefined;
  #restarts = 0;

  constructor(private readonly plan: PodSandboxPlan) {
    super(plan.config.env);
  }

  async load(layer: StoredArchive): Promise<void> {
    await this.#tar('unpack', { command: UNPACK, stdin: layer.read() });
  }

  async freeze(key: string): Promise<Layer> {
    const { archives } = this.plan;
    checkLayerKey(key);
    if (!(await archives.layers.find(key))) await archives.put(key, (path) => this.#pack(path), await this.measure());
    await this.destroy();
    return { key };
  }

  protected async connect(): Promise<Duplex> {
    const { pod, config, diskBytes } = this.plan;
    this.#restarts = sandboxStatus(await pod.running('used'))?.restartCount ?? 0;
    const supervisor = supervisorCommand({ written: INSIDE.workspace, diskBytes, pids: config.pids });
    this.#stream = await pod.exec('sandbox', `${KILL_ALL}; exec "$@"`, supervisor);
    return this.#stream;
  }

  protected stage(inputs: NonNullable<RunRequest['inputs']>): Promise<void> {
    return this.plan.sidecar.stage(inputs);
  }

  protected async explainLoss(reason: string): Promise<RunResult> {
    const stream = this.#stream;
    const loss = { reason: stream?.complaint() || reason, exitCode: stream?.exitCode, restarts: this.#restarts };
    try {
      return await explainLoss(this.plan.pod, loss);
    } finally {
      await this.stopProcesses().catch(() => undefined);
    }
  }

  protected stopProcesses(): Promise<void> {
    return this.plan.pod.stopProcesses();
  }

  protected remove(): Promise<void> {
    return this.plan.pod.delete();
  }

  async #pack(path: string): Promise<Archive> {
    const stdout = new PassThrough();
    const packing = this.#tar('pack', { command: PACK, stdout }).then(
      () => stdout.end(),
      (error) => stdout.destroy(error),
    );
    return saveArchive(path, stdout).finally(() => packing);
  }

  async #tar(doing: string, request: RunRequest): Promise<void> {
    const stderr = new TailSink(2048);
    const { exitCode, stopped } = await this.run({ ...request, cwd: INSIDE.workspace, stderr });
    if (exitCode === 0 && !stopped) return;
    const reason = stopped ? `it was stopped (${stopped})` : oneLine(stderr.text(), 500);
    throw new EnvironmentError(`Relay could not ${doing} the workspace in the pod ${this.plan.pod.name}: ${reason}.`);
  }
}
