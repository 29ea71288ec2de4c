import type { Entry } from '../model/events.js';
import { INTERRUPTED_REASON, type SuspendCause } from '../model/setback.js';

/** A stretch in which nothing of an attempt ran. */
export interface Interruption {
  cause: SuspendCause;
  reason: string;
  from: string;
  /** Null while it lasts. */
  to: string | null;
}

/** `entries` are the attempt's. `isOrphaned`: it is open, and no process holds it. */
export function interruptionsIn(entries: Entry[], isOrphaned: boolean): Interruption[] {
  const found: Interruption[] = [];
  const lasting = (): Interruption | undefined => (found.at(-1)?.to === null ? found.at(-1) : undefined);
  for (const [index, { type, at, data }] of entries.entries()) {
    const open = lasting();
    if (open && (type === 'resumed' || type === 'attempt_finished')) open.to = at;
    if (type !== 'suspended') continue;
    // A crash is journalled by whoever finds it, so it is dated from the last sign of life.
    const from = data.cause === 'interrupted' ? (entries[index - 1]?.at ?? at) : at;
    found.push({ cause: data.cause, reason: data.reason, from, to: null });
  }
  const last = entries.at(-1);
  if (isOrphaned && last && !lasting())
    found.push({ cause: 'interrupted', reason: INTERRUPTED_REASON, from: last.at, to: null });
  return found;
}
