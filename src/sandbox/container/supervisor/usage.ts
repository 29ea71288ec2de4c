import { lstat, readdir } from 'node:fs/promises';
import { readKernelFile } from './processes.js';

const BATCH = 64;

export interface Usage {
  cpuMs: number | undefined;
  tasks: number;
  memoryKills: number;
  refusedForks: number;
}

function counter(file: string, pattern = /^(\d+)$/m): number | undefined {
  const digits = pattern.exec(readKernelFile(`/sys/fs/cgroup/${file}`))?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** The container's own cgroup, in either version's layout. */
export function readUsage(): Usage {
  const microseconds = counter('cpu.stat', /^usage_usec (\d+)/m);
  const nanoseconds = microseconds === undefined ? counter('cpuacct/cpuacct.usage') : microseconds * 1000;
  const kills = /^oom_kill (\d+)/m;
  const refusals = /^max (\d+)/m;
  return {
    cpuMs: nanoseconds === undefined ? undefined : nanoseconds / 1e6,
    tasks: counter('pids.current') ?? counter('pids/pids.current') ?? 0,
    memoryKills: counter('memory.events', kills) ?? counter('memory/memory.oom_control', kills) ?? 0,
    refusedForks: counter('pids.events', refusals) ?? counter('pids/pids.events', refusals) ?? 0,
  };
}

/** Bytes on disk under these folders. Files come and go during the walk, so what cannot be read counts as nothing. */
export async function diskUsage(folders: string[], signal?: AbortSignal): Promise<number> {
  // As latin1, a name that is not UTF-8 survives the way back to bytes.
  const pending = folders.map((folder) => Buffer.from(folder).toString('latin1'));
  let bytes = 0;
  const count = async (path: string): Promise<void> => {
    const stats = await lstat(Buffer.from(path, 'latin1')).catch(() => undefined);
    bytes += stats ? (stats.blocks * 512) / (stats.isFile() ? Math.max(stats.nlink, 1) : 1) : 0;
    if (stats?.isDirectory()) pending.push(path);
  };
  for (let folder = pending.pop(); folder !== undefined && !signal?.aborted; folder = pending.pop()) {
    const names = await readdir(Buffer.from(folder, 'latin1'), 'latin1').catch(() => []);
    for (let start = 0; start < names.length; start += BATCH) {
      await Promise.all(names.slice(start, start + BATCH).map((name) => count(`${folder}/${name}`)));
    }
  }
  return Math.round(bytes);
}
