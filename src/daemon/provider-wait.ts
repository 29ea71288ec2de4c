import { specIdOf } from '../model/journal.js';
import { WAITS_FOR_PROVIDER } from '../model/setback.js';
import type { Store } from '../store/store.js';

/**
 * Whether the attempt that was last suspended waits for its model's API, and has had no reply from it since. A spec
 * that launched meanwhile would only meet the same wait, on a base that grows stale.
 */
export function awaitsProvider(store: Store): boolean {
  const last = store.last({ type: 'suspended' });
  if (!last || !WAITS_FOR_PROVIDER.includes(last.data.cause)) return false;
  const { subject, seq } = last;
  const record = store.spec(specIdOf(subject) as string);
  const stillHeld = record?.open?.attempt === last.data.attempt && record.budget.suspensions[last.data.cause];
  return Boolean(stillHeld) && (store.last({ subject, type: 'spent' })?.seq ?? 0) < seq;
}
