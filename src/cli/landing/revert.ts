import { findHome } from '../../config/home.js';
import { settle } from '../../daemon/settle.js';
import { reapOrphans } from '../../daemon/sweep.js';
import { observeMain } from '../../delivery/on-main.js';
import { withLease } from '../../jobs/lease.js';
import { withRuntime } from '../../jobs/runtime.js';
import { openLanding, PROMOTION_LEASE } from '../../landing/context.js';
import { noteOpenRevert, revert } from '../../landing/revert.js';
import { statusOf } from '../../model/spec-record.js';
import { note, print, printJson } from '../output.js';
import { onSignals } from '../signals.js';
import { knownSpec } from '../work/current.js';
import { stateSpan } from '../work/status-table.js';
import type { WaitOptions } from './waiting.js';
import { deadlineOf, patiently } from './waiting.js';

export async function revertCommand(id: string, options: WaitOptions): Promise<void> {
  const deadline = deadlineOf(options);
  await withRuntime(findHome(options.home), async (runtime) => {
    const { store, config } = runtime;
    const { first: signal } = onSignals();
    knownSpec(store, id);
    await reapOrphans(runtime);
    const landing = await openLanding(runtime, { signal, tell: note, askedAt: store.head().seq });
    const attempt = (): Promise<void> => withLease(landing, PROMOTION_LEASE, () => revert(landing, id));
    await patiently(deadline, signal, attempt).catch((error: unknown) => {
      noteOpenRevert(landing, id);
      throw error;
    });
    await observeMain(landing, landing.forge);
    settle(store);
    const record = knownSpec(store, id);
    if (options.json) printJson(statusOf(record));
    else print(`${id} is `, stateSpan(record.state), `. ${record.reason}`);
    if (store.status(id)?.on_main)
      note(`${config.main} still has the change. \`relay promote\` takes the revert there.`);
  });
}
