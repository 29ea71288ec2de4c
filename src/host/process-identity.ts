import { readdirSync, readFileSync, statSync } from 'node:fs';
import { hasCode } from '../model/errors.js';
import { requireLinux } from './platform.js';

// A program that imports Relay meets /proc here first.
requireLinux();

export type Liveness = 'alive' | 'dead' | 'unknown';

/** `PID-START-BOOT-NAMESPACE`. Release 0.1.0 stored no namespace. */
const IDENTITY = /^(\d+-\d+-(\w+))(?:-(\d+))?$/;
const BOOT = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').slice(0, 8);
const PID_NAMESPACE = String(statSync('/proc/self/ns/pid').ino);

/** Names one process for all time: a PID is reused, means another process in another namespace, and repeats after a boot. */
export function identityOf(pid: number): string | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid === process.pid ? 'self' : pid}/stat`, 'utf8');
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ESRCH')) return undefined;
    throw error;
  }
  // The command name may hold spaces and brackets; proc(5) numbers the fields after it from 3.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return fields[0] === 'Z' ? undefined : `${pid}-${fields[19]}-${BOOT}-${PID_NAMESPACE}`;
}

export function ownIdentity(): string {
  return identityOf(process.pid) as string;
}

export function isIdentity(text: string): boolean {
  return IDENTITY.test(text);
}

export function pidOf(identity: string): number {
  return Number.parseInt(identity, 10);
}

/** What /proc shows. A process of another PID namespace is `unknown`, and its PID must never be signalled. */
export function livenessOf(identity: string): Liveness {
  const [, name, boot, namespace = PID_NAMESPACE] = IDENTITY.exec(identity) ?? [];
  if (!name || (boot === BOOT && namespace !== PID_NAMESPACE)) return 'unknown';
  try {
    return identityOf(pidOf(identity)) === `${name}-${namespace}` ? 'alive' : 'dead';
  } catch {
    return 'unknown';
  }
}

/** The PID, where it means that very process to whoever runs this one. */
export function visiblePid(identity: string): number | undefined {
  return livenessOf(identity) === 'alive' ? pidOf(identity) : undefined;
}

export function whereRunning(identity: string): string {
  const pid = visiblePid(identity);
  return pid ? `as process ${pid}` : 'in another PID namespace';
}

/** Undefined where /proc does not say, as for another user's process. */
export function hasOpen(pid: number, path: string): boolean | undefined {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    return readdirSync(`/proc/${pid}/fd`).some((descriptor) => {
      const file = statSync(`/proc/${pid}/fd/${descriptor}`, { bigint: true, throwIfNoEntry: false });
      return file?.dev === dev && file.ino === ino;
    });
  } catch {
    return undefined;
  }
}
