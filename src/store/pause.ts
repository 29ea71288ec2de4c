import type { Store } from './store.js';

const SUBJECT = 'launching';

/** With `after`, only a pause that came later in the journal counts. */
export function pausedByOwner(store: Store, after = 0): boolean {
  const last = store.last({ subject: SUBJECT });
  return last?.type === 'paused' && last.seq > after;
}

export function setPaused(store: Store, paused: boolean): void {
  store.append(SUBJECT, paused ? 'paused' : 'resumed', {});
}

/** When the owner last said to go on, as a place in the journal. That also lifts a quarantine and a bad key's pause. */
export function lastResumed(store: Store): number {
  return store.last({ subject: SUBJECT, type: 'resumed' })?.seq ?? 0;
}

export function lastResumedAt(store: Store): number {
  const at = store.last({ subject: SUBJECT, type: 'resumed' })?.at;
  return at ? Date.parse(at) : 0;
}

/** The watchdog has given up starting the daemon. */
export function isQuarantined(store: Store): boolean {
  return (store.last({ subject: 'watchdog', type: 'quarantined' })?.seq ?? 0) > lastResumed(store);
}
