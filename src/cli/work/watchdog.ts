import { spawn } from 'node:child_process';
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
import { openStore, type Store } from '../../store/store.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJson } from '../output.js';
import { onSignals } from '../signals.js';

const EVERY_MS = 10_000;
const START_WAIT_MS = 30_000;

export async function watchdog(options: CommonOptions & { once?: boolean }): Promise<void> {
  const home = findHome(options.home);
  const store = openStore(home.database);
  const show = (found: Inspection): void => (options.json ? printJson(found) : print(found.message));
  if (options.once) {
    const found = await look(home, store);
    show(found);
    if (found.action === 'alerted' || found.action === 'quarantined') process.exitCode = 1;
    return;
  }
  const { first: signal } = onSignals();
  for (let last = ''; !signal.aborted; await sleep(EVERY_MS, undefined, { signal }).catch(() => {})) {
    const found = await look(home, store).catch((error: unknown) => note(explain(error)));
    if (found && found.message !== last) show(found);
    last = found?.message ?? '';
  }
}

async function look(home: Home, store: Store): Promise<Inspection> {
  leaveFolderIfGone();
  const found = await inspect(home, store, () => startDaemon(home, store));
  // Otherwise the daemon sends them.
  if (found.action === 'alerted' || found.action === 'quarantined')
    await sendNotices(store, await notifySettings(home), note);
  return found;
}

async function startDaemon(home: Home, store: Store): Promise<void> {
  mkdirSync(home.run, { recursive: true });
  const logPath = join(home.run, 'daemon.log');
  const log = openSync(logPath, 'a');
  const command = [packagePath('dist/cli/main.js'), 'daemon', '--home', home.dir];
  const child = spawn(process.execPath, command, { detached: true, stdio: ['ignore', log, log], cwd: '/' });
  child.unref();
  closeSync(log);
  for (const deadline = Date.now() + START_WAIT_MS; !store.leases.holder(DAEMON_LEASE); await sleep(50)) {
    if (child.exitCode !== null || child.signalCode !== null || Date.now() > deadline) {
      throw new EnvironmentError('The daemon did not start.', { fix: `See ${logPath}.` });
    }
  }
}
