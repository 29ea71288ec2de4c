import type { Store } from './store.js';

const MARK = 'landing-need';

/** Why the integration branch goes no further without the owner, as the daemon last found. */
export function landingNeed(store: Store): string | undefined {
  return store.mark(MARK) || undefined;
}

export function setLandingNeed(store: Store, reason: string | undefined): void {
  if (landingNeed(store) !== reason) store.setMark(MARK, reason ?? '');
}
