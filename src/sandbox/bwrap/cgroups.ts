import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rmdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SandboxConfig } from '../../model/config.js';
import { hasCode } from '../../model/errors.js';
import type { CgroupParents, Controller } from './cgroup-parents.js';

const CPU_PERIOD_US = 100_000;
type Limits = Pick<SandboxConfig, 'memoryBytes' | 'cpus' | 'pids'>;

/** One run's control groups: one for each hierarchy in version 1, a single one in version 2. */
export class Cgroup {
  readonly #name = `relay-${randomUUID()}`;

  constructor(readonly parents: CgroupParents) {}

  get folders(): string[] {
    return [...new Set(Object.values(this.parents.folders))].map((parent) => join(parent, this.#name));
  }

  /** A process joins by writing 0 to each. Version 1's `tasks` avoids a lock that costs many milliseconds. */
  get joinFiles(): string[] {
    return this.folders.map((folder) => join(folder, this.parents.version === 1 ? 'tasks' : 'cgroup.procs'));
  }

  has(controller: Controller): boolean {
    return controller in this.parents.folders;
  }

  async create({ memoryBytes, cpus, pids }: Limits): Promise<void> {
    await Promise.all(this.folders.map((folder) => mkdir(folder)));
    const quota = Math.max(1000, Math.round(cpus * CPU_PERIOD_US));
    const first = this.parents.version === 1;
    const limitMemory = async (): Promise<void> => {
      await this.#set('memory', first ? 'memory.limit_in_bytes' : 'memory.max', memoryBytes);
      const [swap, value] = first ? ['memory.memsw.limit_in_bytes', memoryBytes] : ['memory.swap.max', 0];
      if (existsSync(this.#path('memory', swap) ?? '')) await this.#set('memory', swap, value);
    };
    const limitCpu = this.#set(
      'cpu',
      first ? 'cpu.cfs_quota_us' : 'cpu.max',
      first ? quota : `${quota} ${CPU_PERIOD_US}`,
    );
    await Promise.all([
      limitMemory(),
      this.#set('pids', 'pids.max', pids),
      // Version 1 refuses a quota above the parent's, which then is the tighter limit.
      limitCpu.catch((error: unknown) => (hasCode(error, 'EINVAL') ? undefined : Promise.reject(error))),
    ]);
  }

  /** The limit that the kernel has had to enforce, if any. */
  async breach(): Promise<'memory' | 'pids' | undefined> {
    const [kills, refusals] = await Promise.all([
      this.#count('memory', this.parents.version === 1 ? 'memory.oom_control' : 'memory.events', /^oom_kill (\d+)/m),
      this.#count('pids', 'pids.events', /^max (\d+)/m),
    ]);
    if (kills) return 'memory';
    return refusals ? 'pids' : undefined;
  }

  async cpuMs(): Promise<number | undefined> {
    const [count, perMs] =
      this.parents.version === 1
        ? [await this.#count('cpuacct', 'cpuacct.usage', /(\d+)/), 1e6]
        : [await this.#count('cpu', 'cpu.stat', /^usage_usec (\d+)/m), 1e3];
    return count === undefined ? undefined : count / perMs;
  }

  #path(controller: Controller, file: string): string | undefined {
    const parent = this.parents.folders[controller];
    return parent && join(parent, this.#name, file);
  }

  async #set(controller: Controller, file: string, value: number | string): Promise<void> {
    const path = this.#path(controller, file);
    if (path) await writeFile(path, String(value));
  }

  async #count(controller: Controller, file: string, pattern: RegExp): Promise<number | undefined> {
    const path = this.#path(controller, file);
    const digits = path && pattern.exec(await readFile(path, 'utf8').catch(() => ''))?.[1];
    return digits ? Number(digits) : undefined;
  }
}

/** A group stays busy for a moment after its last process has ended. */
export async function removeCgroups(folders: string[]): Promise<void> {
  const remove = async (folder: string, tries: number): Promise<void> => {
    try {
      await rmdir(folder);
    } catch (error) {
      if (!hasCode(error, 'EBUSY') || tries === 0) return;
      await sleep(10);
      await remove(folder, tries - 1);
    }
  };
  await Promise.all(folders.map((folder) => remove(folder, 500)));
}
