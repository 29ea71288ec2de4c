import type { Home } from '../config/home.js';
import type { Usage } from '../model/formats.js';
import { NO_USAGE, totalUsage } from '../model/usage.js';
import { SharedLimits } from './shared-limits.js';
import type { Store } from './store.js';

/** In UTC. */
export function today(): string {
  return new Date().toISOString().slice(0, 10);
}

export function spentToday(store: Store): Usage {
  const stored = store.mark(`spent:${today()}`);
  return stored ? JSON.parse(stored) : NO_USAGE;
}

export function addToToday(store: Store, usage: Usage): void {
  store.setMark(`spent:${today()}`, JSON.stringify(totalUsage([spentToday(store), usage])));
}

/** Counts the home's day toward the cap of all homes, where there are shared limits. */
export function shareToday(home: Home, store: Store): void {
  SharedLimits.on(home)?.noteSpent(home, today(), spentToday(store).usd);
}
