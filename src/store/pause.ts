import type { Store } from './store.js';

const SUBJECT = 'launching';

export function pausedByOwner(store: Store): boolean {
  return store.last({ subject: SUBJECT })?.type === 'paused';
}

export function setPaused(store: Store, paused: boolean): void {
  store.append(SUBJECT, paused ? 'paused' : 'resumed', {});
}

/** When the owner last said to go on, as a place in the journal. That also lifts a quarantine and a bad key's pause. */
export function lastResumed(store: Store): number {
  return store.last({ subject: SUBJECT, type: 'resumed' })?.seq ?? 0;
}
