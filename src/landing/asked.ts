import type { Patchset } from '../attempt/latest-work.js';
import type { SpecRecord } from '../model/spec-record.js';
import type { Store } from '../store/store.js';

/** Each spec that the owner asks to merge, with the work that it has at that moment. */
export type Asked = Map<string, Patchset | undefined>;

const MARK = 'asked-to-merge';

/** A merge that was cut short still covers only what it was asked for, so that what a worker has made since is shown. */
export function askedFor(store: Store, records: SpecRecord[]): Asked {
  return amend(store, (open) => {
    for (const { id, base, commit } of records) if (base && commit && !open.has(id)) open.set(id, { base, commit });
    return new Map(records.map(({ id }) => [id, open.get(id)]));
  });
}

/** The owner has been told what became of these. */
export function closeAsked(store: Store, records: SpecRecord[]): void {
  amend(store, (open) => records.map(({ id }) => open.delete(id)));
}

function amend<T>(store: Store, change: (open: Asked) => T): T {
  return store.transaction(() => {
    const open: Asked = new Map(JSON.parse(store.mark(MARK) ?? '[]'));
    const result = change(open);
    store.setMark(MARK, JSON.stringify([...open]));
    return result;
  });
}
