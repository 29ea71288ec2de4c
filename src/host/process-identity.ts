import { readFileSync } from 'node:fs';
import { hasCode } from '../model/errors.js';

export type Liveness = 'alive' | 'dead' | 'unknown';

/** Names one process for all time: a PID alone is reused, and start times repeat after a boot. */
export function identityOf(pid: number): string | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ESRCH')) return undefined;
    throw error;
  }
  // The command name may hold spaces and brackets; proc(5) numbers the fields after it from 3.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (fields[0] === 'Z') return undefined;
  const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').slice(0, 8);
  return `${pid}-${fields[19]}-${boot}`;
}

export function ownIdentity(): string {
  return identityOf(process.pid) as string;
}

export function pidOf(identity: string): number {
  return Number.parseInt(identity, 10);
}

export function livenessOf(identity: string): Liveness {
  if (!/^\d+-\d+-\w+$/.test(identity)) return 'unknown';
  try {
    return identityOf(pidOf(identity)) === identity ? 'alive' : 'dead';
  } catch {
    return 'unknown';
  }
}
