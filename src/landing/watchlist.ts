import type { Runtime } from '../jobs/runtime.js';
import { specIdOf } from '../model/journal.js';
import type { EventOf } from '../model/spec-events.js';
import { authorityFingerprint } from '../store/fingerprints.js';

const MARK = 'delivery-watchlist';

/** The specs that the daemon still has to look at, so that finished ones cost it nothing. It can be worked out again. */
export interface Watchlist {
  /** The grants and settings under which the others were found to need nothing. */
  authority: string;
  /** The last finished attempt that was read. */
  seq: number;
  /** Not looked at since they passed, oldest first. */
  fresh: string[];
  /** Waiting for something, the longest unseen first. */
  watched: string[];
  /** The spec that is being rebuilt for merging. */
  turn?: { id: string; since: number };
}

export function readWatchlist({ home, store }: Runtime): Watchlist {
  const stored: Watchlist | undefined = JSON.parse(store.mark(MARK) ?? 'null') ?? undefined;
  const authority = authorityFingerprint(home);
  const seq = store.last({ type: 'attempt_finished' })?.seq ?? 0;
  const passed =
    stored?.authority === authority
      ? store
          .entries<EventOf<'attempt_finished'>>({ type: 'attempt_finished', after: stored.seq })
          .flatMap(({ subject, data }) => (data.passed ? (specIdOf(subject) ?? []) : []))
      : store
          .latest(['passed'], -1)
          .map(({ id }) => id)
          .reverse();
  const fresh = new Set([...(stored?.fresh ?? []), ...passed]);
  const watched = stored?.watched.filter((id) => !fresh.has(id)) ?? [];
  return { authority, seq, fresh: [...fresh], watched, turn: stored?.turn };
}

export function saveWatchlist({ store }: Runtime, list: Watchlist): void {
  store.setMark(MARK, JSON.stringify(list));
}
