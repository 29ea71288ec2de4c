import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { allHomes } from '../../config/all-homes.js';
import { findHome, type Home, locateHome } from '../../config/home.js';
import { isRegistered, registerHome } from '../../config/registry.js';
import { DAEMON_LEASE } from '../../daemon/heartbeat.js';
import { sendNotices } from '../../daemon/notices.js';
import { notifySettings } from '../../daemon/notify-settings.js';
import { type Inspection, inspect } from '../../daemon/watchdog.js';
import { leaveFolderIfGone } from '../../host/files.js';
import { packagePath } from '../../host/package.js';
import { EnvironmentError, explain, InputError } from '../../model/errors.js';
import { counted } from '../../model/text.js';
import { findCgroupParents } from '../../sandbox/bwrap/cgroup-parents.js';
import { shareToday } from '../../store/daily-spending.js';
import { SharedLimits } from '../../store/shared-limits.js';
import { openStore, type Store } from '../../store/store.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJson } from '../output.js';
import { onSignals } from '../signals.js';

const LOG = 'daemon.log';
const EVERY_MS = 10_000;
const START_WAIT_MS = 30_000;

interface WatchdogOptions extends CommonOptions {
  once?: boolean;
  all?: boolean;
  concurrency?: number;
  dailyUsd?: number | 'none';
}

interface Watched {
  store: Store;
  /** The one that this watchdog started last. */
  daemon?: ChildProcess;
  said?: string;
}

export async function watchdog(options: WatchdogOptions): Promise<void> {
  const { all, concurrency, dailyUsd, json } = options;
  if (!all && (concurrency ?? dailyUsd) !== undefined)
    throw new InputError('--concurrency and --daily-usd go with --all.');
  const broken = new Set<string>();
  const onBroken = (reason: string): void => {
    if (!broken.has(reason)) note(reason);
    broken.add(reason);
    if (options.once) process.exitCode = 1;
  };
  const only = all ? undefined : findHome(options.home);
  const homes = async (): Promise<(Home & { name?: string })[]> =>
    only ? [only] : (await allHomes(options.home, onBroken)).filter(isRegistered);
  if (all) {
    if (locateHome(options.home)) registerHome(findHome(options.home));
    await homes();
    shareLimits(options);
  }

  const watched = new Map<string, Watched>();
  const lookAt = async (home: Home): Promise<Inspection> => {
    const one = watched.get(home.dir) ?? { store: openStore(home.database) };
    watched.set(home.dir, one);
    shareToday(home, one.store);
    return look(home, one.store, async () => {
      // The daemon takes over a control group only where it is alone, so the watchdog does that for it, while it is.
      await findCgroupParents();
      one.daemon = spawnDaemon(home);
      await untilStarted(one.daemon, home, one.store);
    });
  };
  /** One home's trouble stops no other. */
  const round = async (): Promise<void> => {
    for (const { name, ...home } of await homes()) {
      const prefix = name ? `${name}: ` : '';
      const found = await lookAt(home).catch((error: unknown) => {
        if (options.once && only) throw error;
        note(prefix + explain(error));
      });
      const one = watched.get(home.dir);
      if (options.once && (!found || found.action === 'alerted' || found.action === 'quarantined'))
        process.exitCode = 1;
      if (found && found.message !== one?.said) {
        if (json) printJson({ ...found, ...(name && { name, home: home.dir }) });
        else print(prefix + found.message);
      }
      if (one) one.said = found?.message;
    }
  };

  if (options.once) return round();
  const { first: signal, second } = onSignals();
  for (; !signal.aborted; await sleep(EVERY_MS, undefined, { signal }).catch(() => {}))
    await round().catch((error: unknown) => note(explain(error)));
  await Promise.all([...watched.values()].map(({ daemon }) => daemon && drain(daemon, second)));
}

/** The limits stay as they were last set, so that a run with no flags lifts no cap. */
function shareLimits({ concurrency, dailyUsd }: WatchdogOptions): void {
  const shared = SharedLimits.open();
  shared.change({
    ...(concurrency !== undefined && { concurrency }),
    ...(dailyUsd !== undefined && { dailyUsd: dailyUsd === 'none' ? undefined : dailyUsd }),
  });
  const { totals } = shared;
  const cap = totals.dailyUsd === undefined ? 'no daily cap' : `$${totals.dailyUsd} a day`;
  note(`All homes together: ${counted(totals.concurrency, 'job')} at once, and ${cap}.`);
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
