import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { rmdir } from 'node:fs/promises';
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

  create({ memoryBytes, cpus, pids }: Limits): void {
    for (const folder of this.folders) mkdirSync(folder);
    const first = this.parents.version === 1;
    this.#set('memory', first ? 'memory.limit_in_bytes' : 'memory.max', memoryBytes);
    const [swap, value] = first ? ['memory.memsw.limit_in_bytes', memoryBytes] : ['memory.swap.max', 0];
    if (existsSync(this.#path('memory', swap) ?? '')) this.#set('memory', swap, value);
    this.#set('pids', 'pids.max', pids);
    const quota = Math.max(1000, Math.round(cpus * CPU_PERIOD_US));
    try {
      this.#set('cpu', first ? 'cpu.cfs_quota_us' : 'cpu.max', first ? quota : `${quota} ${CPU_PERIOD_US}`);
    } catch (error) {
      // Version 1 refuses a quota above the parent's, which then is the tighter limit.
      if (!hasCode(error, 'EINVAL')) throw error;
    }
  }

  /** The limit that the kernel has had to enforce, if any. */
  breach(): 'memory' | 'pids' | undefined {
    const events = this.parents.version === 1 ? 'memory.oom_control' : 'memory.events';
    if (this.#count('memory', events, /^oom_kill (\d+)/m)) return 'memory';
    return this.#count('pids', 'pids.events', /^max (\d+)/m) ? 'pids' : undefined;
  }

  cpuMs(): number | undefined {
    const [count, perMs] =
      this.parents.version === 1
        ? [this.#count('cpuacct', 'cpuacct.usage', /(\d+)/), 1e6]
        : [this.#count('cpu', 'cpu.stat', /^usage_usec (\d+)/m), 1e3];
    return count === undefined ? undefined : count / perMs;
  }

  #path(controller: Controller, file: string): string | undefined {
    const parent = this.parents.folders[controller];
    return parent && join(parent, this.#name, file);
  }

  #set(controller: Controller, file: string, value: number | string): void {
    const path = this.#path(controller, file);
    if (path) writeFileSync(path, String(value));
  }

  #count(controller: Controller, file: string, pattern: RegExp): number | undefined {
    const path = this.#path(controller, file);
    try {
      const digits = path && pattern.exec(readFileSync(path, 'utf8'))?.[1];
      return digits ? Number(digits) : undefined;
    } catch {
      // The group went with its run.
      return undefined;
    }
  }
}

/** A group stays busy for a moment after its last process has ended. */
export async function removeCgroups(folders: string[]): Promise<void> {
  const remove = async (folder: string, tries: number): Promise<void> => {
    try {
      await rmdir(folder);
    } catch (error) {
      if (!hasCode(error, 'EBUSY') || tries === 0) return;
      await sleep(2);
      await remove(folder, tries - 1);
    }
  };
  await Promise.all(folders.map((folder) => remove(folder, 2500)));
}
