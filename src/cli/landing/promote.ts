import { findHome } from '../../config/home.js';
import { reapOrphans } from '../../daemon/sweep.js';
import { withLease } from '../../jobs/lease.js';
import { withRuntime } from '../../jobs/runtime.js';
import { openLanding, PROMOTION_LEASE } from '../../landing/context.js';
import { PROMOTION } from '../../landing/poll.js';
import { promote } from '../../landing/promote.js';
import { note, print, printJson } from '../output.js';
import { onSignals } from '../signals.js';
import { deadlineOf, patiently, type WaitOptions } from './waiting.js';

export async function promoteCommand(options: WaitOptions & { updateCheckout?: boolean }): Promise<void> {
  const deadline = deadlineOf(options);
  await withRuntime(findHome(options.home), async (runtime) => {
    const { first: signal } = onSignals();
    await reapOrphans(runtime);
    const landing = await openLanding(runtime, { signal, tell: note, askedAt: runtime.store.head().seq });
    if (runtime.store.leases.holder(PROMOTION_LEASE)) note('Another Relay process is at work on this; waiting for it.');
    const promotion = await patiently(deadline, signal, () =>
      withLease(landing, PROMOTION_LEASE, () => promote(landing, 'owner', { checkout: options.updateCheckout })),
    );
    if (!promotion.command) runtime.store.setFoundNeed(PROMOTION, undefined);
    if (options.json) return printJson(promotion);
    print(promotion.message);
    if (promotion.command) print(promotion.command);
    if (promotion.record) note(`The record is ${runtime.home.dir}/${promotion.record}.`);
  });
}
