import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findHome, type Home } from '../../config/home.js';
import { DAEMON_LEASE } from '../../daemon/heartbeat.js';
import { sendNotices } from '../../daemon/notices.js';
import { notifySettings } from '../../daemon/notify-settings.js';
import { type Inspection, inspect } from '../../daemon/watchdog.js';
import { leaveFolderIfGone } from '../../host/files.js';
import { packagePath } from '../../host/package.js';
import { EnvironmentError, explain } from '../../model/errors.js';
import { findCgroupParents } from '../../sandbox/bwrap/cgroup-parents.js';
import { openStore, type Store } from '../../store/store.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJson } from '../output.js';
import { onSignals } from '../signals.js';

const LOG = 'daemon.log';
const EVERY_MS = 10_000;
const START_WAIT_MS = 30_000;

export async function watchdog(options: CommonOptions & { once?: boolean }): Promise<void> {
  const home = findHome(options.home);
  const store = openStore(home.database);
  const show = (found: Inspection): void => (options.json ? printJson(found) : print(found.message));
  let daemon: ChildProcess | undefined;
  const start = async (): Promise<void> => {
    // The daemon takes over a control group only where it is alone, so the watchdog does that for it, while it is.
    await findCgroupParents();
    daemon = spawnDaemon(home);
    await untilStarted(daemon, home, store);
  };
  if (options.once) {
    const found = await look(home, store, start);
    show(found);
    if (found.action === 'alerted' || found.action === 'quarantined') process.exitCode = 1;
    return;
  }
  const { first: signal, second } = onSignals();
  for (let last = ''; !signal.aborted; await sleep(EVERY_MS, undefined, { signal }).catch(() => {})) {
    const found = await look(home, store, start).catch((error: unknown) => note(explain(error)));
    if (found && found.message !== last) show(found);
    last = found?.message ?? '';
  }
  if (daemon) await drain(daemon, second);
}

/** systemd kills all that is left of a unit once its main process has ended, so the watchdog outlasts its daemon. */
async function drain(daemon: ChildProcess, hurry: AbortSignal): Promise<void> {
  if (!daemon.kill('SIGTERM')) return;
  note('The daemon is draining: running attempts may finish; a second signal stops them.');
  // Two of one signal may arrive as one.
  const stop = (): boolean => daemon.kill('SIGINT');
  if (hurry.aborted) stop();
  else hurry.addEventListener('abort', stop);
  daemon.ref();
  await once(daemon, 'exit');
}

async function look(home: Home, store: Store, start: () => Promise<void>): Promise<Inspection> {
  leaveFolderIfGone();
  const found = await inspect(home, store, start);
  // Otherwise the daemon sends them.
  if (found.action === 'alerted' || found.action === 'quarantined')
    await sendNotices(store, await notifySettings(home), note);
  return found;
}

function spawnDaemon(home: Home): ChildProcess {
  mkdirSync(home.run, { recursive: true });
  const log = openSync(join(home.run, LOG), 'a');
  const command = [packagePath('dist/cli/main.js'), 'daemon', '--home', home.dir];
  const child = spawn(process.execPath, command, { detached: true, stdio: ['ignore', log, log], cwd: '/' });
  child.unref();
  closeSync(log);
  return child;
}

async function untilStarted(child: ChildProcess, home: Home, store: Store): Promise<void> {
  for (const deadline = Date.now() + START_WAIT_MS; !store.leases.holder(DAEMON_LEASE); await sleep(50)) {
    if (child.exitCode !== null || child.signalCode !== null || Date.now() > deadline) {
      throw new EnvironmentError('The daemon did not start.', { fix: `See ${join(home.run, LOG)}.` });
    }
  }
}
