import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** Empty for a file that this kernel does not have, or a process that has just gone. */
export function readKernelFile(path: string): string {
  try {
    return readFileSync(path, 'latin1');
  } catch {
    return '';
  }
}

function isRunning(pid: number): boolean {
  return /^State:\s+[^ZX\s]/m.test(readKernelFile(`/proc/${pid}/status`));
}

/** Ends every process in the container but its init and this one. No fork can slip past a signal to -1. */
export async function endAllProcesses(): Promise<void> {
  let others = readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 1 && pid !== process.pid);
  try {
    process.kill(-1, 'SIGKILL');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
  for (others = others.filter(isRunning); others.length > 0; others = others.filter(isRunning)) await sleep(2);
}
