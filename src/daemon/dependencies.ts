import { dependencyHold } from '../model/dependencies.js';
import type { SpecRecord } from '../model/spec-record.js';
import type { Store } from '../store/store.js';

/** Lets go of specs whose dependencies are merged, and keeps the others' reasons true. */
export function updateDependencyHolds(store: Store): void {
  const known = new Map<string, SpecRecord | undefined>(store.specs(['waiting']).map((record) => [record.id, record]));
  const held = [...known.values()].filter((record) => record?.holds.dependencies !== undefined) as SpecRecord[];
  const lookup = (id: string): SpecRecord | undefined => {
    if (!known.has(id)) known.set(id, store.spec(id));
    return known.get(id);
  };
  for (const { id, holds } of held) {
    const reason = dependencyHold(id, lookup);
    if (reason !== holds.dependencies) store.apply(id, { type: 'held', by: 'dependencies', reason });
  }
}
