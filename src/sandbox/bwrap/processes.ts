import { readdir, readFile, statfs } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { livenessOf, pidOf } from '../../host/process-identity.js';
import { EnvironmentError, hasCode } from '../../model/errors.js';

/** USER_HZ is 100 on every architecture that Node runs on. */
const MS_PER_TICK = 10;
const END_WITHIN_MS = 60_000;

export interface Usage {
  /** Processes and threads. */
  tasks: number;
  /** What cannot be dropped from memory: anonymous pages, shared memory and swap. */
  memoryBytes: number;
  cpuMs: number;
}

/** Ends the first process of a PID namespace. The kernel ends all others in it before that one counts as dead. */
export async function endNamespace(init: string): Promise<void> {
  try {
    if (livenessOf(init) === 'alive') process.kill(pidOf(init), 'SIGKILL');
  } catch (error) {
    if (!hasCode(error, 'ESRCH')) throw error;
  }
  const deadline = Date.now() + END_WITHIN_MS;
  for (let wait = 1; livenessOf(init) === 'alive'; wait = Math.min(wait + 1, 50)) {
    if (Date.now() > deadline) {
      throw new EnvironmentError(`A sandbox's processes, under PID ${pidOf(init)}, did not end within a minute.`, {
        fix: 'Look for a hung disk or network file system.',
      });
    }
    await sleep(wait);
  }
}

/** Read from the sandbox's own /proc, which lists its processes and no others. Past `maxTasks` it only counts. */
export async function usageOf(init: string, limits: { pids: number; memoryBytes: number }): Promise<Usage> {
  const root = `/proc/${pidOf(init)}/root`;
  const read = (pid: string, file: string): Promise<string> =>
    readFile(`${root}/proc/${pid}/${file}`, 'latin1').catch(() => '');
  const pids = (await readdir(`${root}/proc`).catch(() => [])).filter((name) => /^\d+$/.test(name));
  if (pids.length > limits.pids) return { tasks: pids.length, memoryBytes: 0, cpuMs: 0 };

  const shm = await statfs(`${root}/dev/shm`).catch(() => undefined);
  const shmBytes = shm ? (shm.blocks - shm.bfree) * shm.bsize : 0;
  const usage = { tasks: 0, memoryBytes: 0, cpuMs: 0 };
  let mappedBytes = 0;
  for (const pid of pids) {
    const [stat, status] = await Promise.all([read(pid, 'stat'), read(pid, 'status')]);
    // Fields 14 to 17 of proc(5): its own time, and that of the children it has waited for.
    const ticks = stat.slice(stat.lastIndexOf(')') + 2).split(' ', 15);
    usage.cpuMs += ticks.slice(11).reduce((sum, field) => sum + Number(field), 0) * MS_PER_TICK;
    usage.tasks += field(status, 'Threads');
    usage.memoryBytes += (field(status, 'RssAnon') + field(status, 'VmSwap')) * 1024;
    mappedBytes += field(status, 'RssShmem') * 1024;
  }
  usage.memoryBytes += Math.max(shmBytes, mappedBytes);
  if (usage.memoryBytes <= limits.memoryBytes) return usage;

  // That sum counts a page once for each process that shares it. The exact one costs more, so it only confirms.
  let [own, mapped] = [0, 0];
  for (const pid of pids) {
    const rollup = await read(pid, 'smaps_rollup');
    const status = rollup ? '' : await read(pid, 'status');
    own += field(rollup, 'Pss_Anon') + field(rollup, 'SwapPss') + field(status, 'RssAnon');
    mapped += field(rollup, 'Pss_Shmem') + field(status, 'RssShmem');
  }
  return { ...usage, memoryBytes: own * 1024 + Math.max(shmBytes, mapped * 1024) };
}

function field(text: string, name: string): number {
  return Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(text)?.[1] ?? 0);
}
