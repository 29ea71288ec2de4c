import { isDeepStrictEqual } from 'node:util';
import { commandsOf, explain, NotYet } from '../model/errors.js';
import type { MergeStatus } from '../model/spec-events.js';
import { InProgress, type Landing } from './context.js';

/** Keeps `relay status` true, without a journal entry for each look. Only the daemon looks again, so only it sets `merge`. */
export function note({ store, awaited }: Landing, id: string, reason: string | null, status: MergeStatus): void {
  store.transaction(() => {
    const record = store.spec(id);
    const merge = awaited ? status : record?.merge;
    if (record?.state === 'passed' && (record.reason !== reason || !isDeepStrictEqual(record.merge, merge)))
      store.apply(id, { type: 'delivery_noted', reason, merge });
  });
}

export function noteTrouble(landing: Landing, id: string, error: unknown): void {
  const record = landing.store.spec(id);
  const reason = explain(error);
  const same = record?.reason === reason;
  const overdue = same && (record.merge?.status === 'stuck' || isOverdue(landing, error, record.updated_at));
  const commands = commandsOf(error);
  const stuck: MergeStatus = { status: 'stuck', ...(commands && { commands }) };
  note(landing, id, reason, error instanceof NotYet && !overdue ? { status: 'pending' } : stuck);
}

/** CI that never reports would otherwise be waited for in silence. */
export function isOverdue({ config }: Landing, wait: unknown, since: string): boolean {
  return !(wait instanceof InProgress) && Date.now() - Date.parse(since) > config.limits.timeoutMs;
}
