import { randomUUID } from 'node:crypto';
import { mkdir, readdir, rename } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { execa } from 'execa';
import { EnvironmentError, hasCode } from '../../model/errors.js';
import type { Engine } from './engine.js';
import { labelsFor } from './labels.js';
import { SECURITY_OPTIONS } from './mounts.js';

/** Removal waits this long, so that it happens in batches and not while the next sandbox starts. */
const DELAY_MS = 2_000;

/** Copies and removes what sandboxes wrote. That belongs to their UID, so an ordinary owner needs the engine's help. */
export class DockerStorage {
  readonly #trash: string;
  #containers: string[] = [];
  #timer: NodeJS.Timeout | undefined;
  #sweeping: Promise<void> = Promise.resolve();

  constructor(
    private readonly engine: Engine,
    private readonly dir: string,
    private readonly homeId: string,
    private readonly image: () => Promise<{ digest: string }>,
  ) {
    this.#trash = join(dir, 'trash');
  }

  /** The folder is gone from its place at once. */
  async discard(folder: string): Promise<void> {
    await mkdir(this.#trash, { recursive: true });
    try {
      await rename(folder, join(this.#trash, randomUUID()));
    } catch (error) {
      if (!hasCode(error, 'ENOENT')) throw error;
    }
    this.#schedule();
  }

  discardContainer(id: string): void {
    this.#containers.push(id);
    this.#schedule();
  }

  copy(from: string, to: string): Promise<void> {
    return this.#asRoot(['cp', '-a', '--', `${relative(this.dir, from)}/.`, relative(this.dir, to)]);
  }

  /** What cannot be removed now, as when the engine is down, stays for the next sweep or the next `reap`. */
  sweep(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#sweeping = this.#sweeping.then(() => this.#removeAll()).catch(() => undefined);
    return this.#sweeping;
  }

  /** An engine that is stopped under a container removes the container and leaves its volume. */
  async dropVolumes(): Promise<void> {
    const label = Object.entries(labelsFor(this.homeId)).map((entry) => entry.join('='));
    // Pruning passes over a volume that has options, as an overlay does.
    const removing = this.engine.call('remove volumes', async (docker) => {
      const { Volumes } = await docker.listVolumes({ filters: { label, dangling: ['true'] } });
      await Promise.allSettled((Volumes ?? []).map(({ Name }) => docker.getVolume(Name).remove()));
    });
    await removing.catch(() => undefined);
  }

  #schedule(): void {
    this.#timer ??= setTimeout(() => this.sweep(), DELAY_MS).unref();
  }

  async #removeAll(): Promise<void> {
    const folders = (await readdir(this.#trash).catch(() => [])).map((name) => `trash/${name}`);
    await Promise.allSettled(this.#containers.splice(0).map((id) => this.engine.remove(id)));
    if (folders.length > 0) await this.#asRoot(['rm', '-rf', '--', ...folders]);
  }

  async #asRoot([program = '', ...args]: string[]): Promise<void> {
    const status =
      process.getuid?.() === 0
        ? (await execa(program, args, { cwd: this.dir, reject: false })).exitCode
        : await this.#inContainer([program, ...args]);
    if (status !== 0) throw new EnvironmentError(`\`${program}\` failed in ${this.dir}.`, { fix: 'Is the disk full?' });
  }

  async #inContainer(command: string[]): Promise<number> {
    const { digest } = await this.image();
    return this.engine.call(`run ${command[0]}`, async (docker) => {
      const container = await docker.createContainer({
        Image: digest,
        Entrypoint: command,
        User: '0:0',
        WorkingDir: '/state',
        Labels: labelsFor(this.homeId),
        NetworkDisabled: true,
        Healthcheck: { Test: ['NONE'] },
        HostConfig: {
          Mounts: [{ Type: 'bind', Source: this.dir, Target: '/state' }],
          NetworkMode: 'none',
          UsernsMode: 'host',
          ReadonlyRootfs: true,
          CapDrop: ['ALL'],
          CapAdd: ['CHOWN', 'DAC_OVERRIDE', 'FOWNER'],
          SecurityOpt: SECURITY_OPTIONS,
        },
      });
      try {
        await container.start();
        return (await container.wait()).StatusCode;
      } finally {
        await this.engine.remove(container.id);
      }
    });
  }
}
