import { existsSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hasOpen, isIdentity, type Liveness, ownIdentity, visiblePid } from '../host/process-identity.js';
import { createLocked, isLocked } from './file-lock.js';

/** This process's locks, by path. They last as long as it does. */
const ownLocks = new Map<string, { close(): void }>();

function removeOwnLocks(): void {
  for (const path of ownLocks.keys()) rmSync(path, { force: true });
}

/**
 * The processes that hold leases, notices or sandboxes of one home. Each proves it with a lock on
 * `run/holders/IDENTITY`. A PID proves nothing: a copy of the home names it too, and another namespace cannot see it.
 */
export class Holders {
  readonly #dir: string;

  constructor(private readonly databasePath: string) {
    this.#dir = join(dirname(databasePath), 'run/holders');
  }

  /** Makes this process a holder. Calling it again replaces a lock that was deleted. */
  register(): void {
    const path = this.#lockOf(ownIdentity());
    if (ownLocks.has(path) && existsSync(path)) return;
    if (ownLocks.size === 0) process.once('exit', removeOwnLocks);
    ownLocks.get(path)?.close();
    ownLocks.set(path, createLocked(path));
  }

  /** `dead` means that it does not hold this home. It may well be running, on the home that this one was copied from. */
  livenessOf(holder: string): Liveness {
    if (!isIdentity(holder)) return 'unknown';
    try {
      if (this.hasLockFile(holder) && isLocked(this.#lockOf(holder))) return 'alive';
    } catch {
      return 'unknown';
    }
    // A holder has no lock if `run/` was deleted, or if it is of release 0.1.0. Its open database is proof too.
    const pid = visiblePid(holder);
    const open = pid !== undefined && hasOpen(pid, this.databasePath);
    if (open === undefined) return this.hasLockFile(holder) ? 'dead' : 'unknown';
    return open ? 'alive' : 'dead';
  }

  hasLockFile(holder: string): boolean {
    return existsSync(this.#lockOf(holder));
  }

  removeDead(): void {
    for (const holder of existsSync(this.#dir) ? readdirSync(this.#dir) : []) {
      if (this.livenessOf(holder) === 'dead') rmSync(this.#lockOf(holder), { force: true });
    }
  }

  #lockOf(holder: string): string {
    return join(this.#dir, holder);
  }
}
