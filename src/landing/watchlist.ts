import type { Runtime } from '../jobs/runtime.js';
import { specIdOf } from '../model/journal.js';
import { authorityFingerprint } from '../store/fingerprints.js';

const MARK = 'delivery-watchlist';

/** The specs that the daemon still has to look at, so that finished ones cost it nothing. It can be worked out again. */
export interface Watchlist {
  /** The grants and settings under which the others were found to need nothing. */
  authority: string;
  /** The last entry that was read of those by which a spec becomes `passed`. */
  seq: number;
  /** Not looked at since they passed, oldest first. */
  fresh: string[];
  /** Waiting for something, the longest unseen first. */
  watched: string[];
  /** The fingerprint of the owner's branches when those of passed work were last compared with it. */
  branches?: string;
  /** The spec that is being rebuilt for merging. */
  turn?: { id: string; since: number };
}

export function readWatchlist({ home, store }: Runtime): Watchlist {
  const stored: Watchlist | undefined = JSON.parse(store.mark(MARK) ?? 'null') ?? undefined;
  const authority = authorityFingerprint(home);
  const types = ['attempt_finished', 'unmerged'] as const;
  const seq = Math.max(...types.map((type) => store.last({ type })?.seq ?? 0));
  const passed =
    stored?.authority === authority
      ? types
          .flatMap((type) => store.entries({ type, after: stored.seq }))
          .flatMap(({ subject, data }) => (('again' in data ? data.again : data.passed) && specIdOf(subject)) || [])
      : store
          .latest(['passed'], -1)
          .map(({ id }) => id)
          .reverse();
  const fresh = new Set([...(stored?.fresh ?? []), ...passed]);
  const watched = stored?.watched.filter((id) => !fresh.has(id)) ?? [];
  return { authority, seq, fresh: [...fresh], watched, turn: stored?.turn, branches: stored?.branches };
}

export function saveWatchlist({ store }: Runtime, list: Watchlist): void {
  store.setMark(MARK, JSON.stringify(list));
}
