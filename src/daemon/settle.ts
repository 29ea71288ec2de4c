import { dependencyWait } from '../model/dependencies.js';
import { steerPrograms } from '../planning/program.js';
import type { Store } from '../store/store.js';

/** Moves plans on, and lets go of specs whose dependencies are merged. It follows every change to a spec's state. */
export function settle(store: Store): void {
  steerPrograms(store);
  const lookup = store.lookup();
  for (const { id, holds } of store.specs(['waiting']).filter(({ holds }) => holds.dependencies !== undefined)) {
    const reason = dependencyWait(id, lookup)?.reason ?? null;
    if (reason !== holds.dependencies) store.apply(id, { type: 'held', by: 'dependencies', reason });
  }
}
