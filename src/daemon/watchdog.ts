import type { Home } from '../config/home.js';
import { whereRunning } from '../host/process-identity.js';
import { explain } from '../model/errors.js';
import { isQuarantined, lastResumed } from '../store/pause.js';
import type { Store } from '../store/store.js';
import { fenceOut, type Probe, probeDaemon } from './probe.js';

const SUBJECT = 'watchdog';
const MAX_STARTS = 5;
const WINDOW_MS = 30 * 60_000;

export interface Inspection {
  daemon: Probe['state'];
  action: 'none' | 'started' | 'restarted' | 'alerted' | 'quarantined';
  message: string;
}

/** Looks once, and starts the daemon if there is proof that none is working. */
export async function inspect(home: Home, store: Store, start: () => Promise<void>): Promise<Inspection> {
  const probe = await probeDaemon(home, store).catch(
    (error: unknown): Probe => ({ state: 'unknown', why: explain(error) }),
  );
  const daemon = probe.state;
  const wasUnknown = store.last({ subject: SUBJECT })?.type === 'probe_failed';
  if (probe.state === 'unknown') {
    const message = `Whether the daemon is alive is unknown: ${probe.why}. Nothing was restarted.`;
    if (!wasUnknown) store.append(SUBJECT, 'probe_failed', { why: probe.why }, { event: 'unknown', message });
    return { daemon, action: 'alerted', message };
  }
  if (wasUnknown) store.append(SUBJECT, 'probe_recovered', {});
  if (probe.state === 'alive')
    return { daemon, action: 'none', message: `The daemon is alive, ${whereRunning(probe.holder)}.` };

  if (probe.state === 'wedged') await fenceOut(store, probe.holder);
  if (isQuarantined(store) || recentStarts(store) >= MAX_STARTS) {
    const message = `The daemon was started ${MAX_STARTS} times in half an hour and did not stay up, so it is in quarantine. See ${home.run}/daemon.log, then run \`relay resume\`.`;
    if (!isQuarantined(store)) store.append(SUBJECT, 'quarantined', {}, { event: 'quarantined', message });
    return { daemon, action: 'quarantined', message };
  }
  store.append(SUBJECT, 'starting', { found: daemon });
  await start();
  const action = daemon === 'stopped' ? 'started' : 'restarted';
  const found = daemon === 'stopped' ? 'not running' : daemon;
  return { daemon, action, message: `The daemon was ${found}, and has been ${action}.` };
}

function recentStarts(store: Store): number {
  const starts = store.entries({ subject: SUBJECT, type: 'starting', after: lastResumed(store) });
  return starts.filter(({ at }) => Date.now() - Date.parse(at) < WINDOW_MS).length;
}
