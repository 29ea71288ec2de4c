import type { Logger } from 'pino';
import type { Home } from '../config/home.js';
import { writeCheckpoint } from '../evidence/checkpoint.js';
import { pidOf, visiblePid, whereRunning } from '../host/process-identity.js';
import { openRuntime, type Runtime } from '../jobs/runtime.js';
import { Refusal } from '../model/errors.js';
import { Daemon, type DaemonOptions } from './daemon.js';
import { BEAT_MS, DAEMON_LEASE, Heartbeat } from './heartbeat.js';
import { fenceOut, probeDaemon } from './probe.js';

/** Becomes the home's one daemon, and runs until told to stop or, with `untilIdle`, until nothing more can run. */
export async function runDaemon(home: Home, log: Logger, options: DaemonOptions): Promise<void> {
  const runtime = await openRuntime(home, log);
  const { store, holder } = runtime;
  await takeOver(runtime);
  const heartbeat = new Heartbeat(home, holder);
  const beating = setInterval(() => {
    heartbeat.beat();
    try {
      store.holders.register();
    } catch (error) {
      log.debug({ err: error }, 'the deleted lock could not be made again');
    }
  }, BEAT_MS);
  log.info({ home: home.dir, pid: process.pid }, 'started');
  try {
    await new Daemon(runtime, heartbeat, options).run();
    await writeCheckpoint(home, store);
  } finally {
    clearInterval(beating);
    heartbeat.close();
    store.leases.release(DAEMON_LEASE, holder);
    store.close();
  }
}

async function takeOver({ home, store, holder, log }: Runtime): Promise<void> {
  const older = await probeDaemon(home, store);
  if (older.state === 'wedged') {
    log.warn({ pid: pidOf(older.holder) }, 'ending a wedged daemon');
    await fenceOut(store, older.holder);
  }
  if (older.state !== 'unknown' && store.leases.acquire(DAEMON_LEASE, holder)) return;
  const other = store.leases.lastHolder(DAEMON_LEASE) ?? '';
  const pid = visiblePid(other);
  throw new Refusal(`A daemon is already running for this home, ${whereRunning(other)}.`, {
    fix: `\`relay status\` shows its work, and ${pid ? `\`kill ${pid}\`` : 'stopping its container'} stops it.`,
  });
}
