import { setTimeout as sleep } from 'node:timers/promises';
import type { Home } from '../config/home.js';
import { pidOf, visiblePid } from '../host/process-identity.js';
import { EnvironmentError } from '../model/errors.js';
import type { Store } from '../store/store.js';
import { BEAT_MS, DAEMON_LEASE, readPulse } from './heartbeat.js';

const STALE_MS = 60_000;
const CONFIRM_MS = 5 * BEAT_MS;
const KILL_WAIT_MS = 10_000;

export type Probe =
  /** `stopped`: none has run, or the last one left cleanly. */
  { state: 'stopped' } | { state: 'alive' | 'dead' | 'wedged'; holder: string } | { state: 'unknown'; why: string };

/** Death and wedging both need proof. Whatever falls short of it is `unknown`. */
export async function probeDaemon(home: Home, store: Store): Promise<Probe> {
  const holder = store.leases.lastHolder(DAEMON_LEASE);
  if (!holder) return { state: 'stopped' };
  const liveness = store.holders.livenessOf(holder);
  if (liveness === 'unknown') return { state: 'unknown', why: `the process ${holder} cannot be looked up` };

  const first = readPulse(home);
  const fresh = first?.holder === holder && Date.now() - first.beatAt < STALE_MS;
  if (liveness === 'alive' && fresh) return { state: 'alive', holder };
  if (liveness === 'dead' && (!fresh || store.holders.hasLockFile(holder))) return { state: 'dead', holder };

  // After a laptop's sleep a living daemon's beat is stale, and one in another PID namespace with no lock file looks dead.
  await sleep(liveness === 'dead' ? 2 * BEAT_MS : CONFIRM_MS);
  const second = readPulse(home);
  if (store.leases.lastHolder(DAEMON_LEASE) !== holder) return probeDaemon(home, store);
  if (second?.holder !== holder) return { state: 'unknown', why: 'its heartbeat cannot be read' };
  const beating = second.beatAt !== first?.beatAt;
  if (store.holders.livenessOf(holder) === 'dead') {
    return beating && liveness === 'dead'
      ? { state: 'unknown', why: 'its process is not visible, yet its heart beats' }
      : { state: 'dead', holder };
  }
  if (beating) return { state: 'alive', holder };
  return visiblePid(holder)
    ? { state: 'wedged', holder }
    : { state: 'unknown', why: 'its heart has stopped, but it runs in another PID namespace and must be ended there' };
}

/** Ends a wedged daemon, so that it can never wake and write beside its successor. */
export async function fenceOut({ holders }: Store, holder: string): Promise<void> {
  const pid = holders.livenessOf(holder) === 'alive' && visiblePid(holder);
  if (pid) process.kill(pid, 'SIGKILL');
  for (const deadline = Date.now() + KILL_WAIT_MS; holders.livenessOf(holder) !== 'dead'; await sleep(20)) {
    if (Date.now() > deadline) {
      throw new EnvironmentError(`The wedged daemon, process ${pidOf(holder)}, does not die.`, {
        fix: 'It is probably stuck on a disk. Check `dmesg`.',
      });
    }
  }
}
