import { findHome } from '../../config/home.js';
import { refreshInbox } from '../../daemon/inbox.js';
import { settle } from '../../daemon/settle.js';
import { reapOrphans } from '../../daemon/sweep.js';
import { withRuntime } from '../../jobs/runtime.js';
import { mergeSpec } from '../../landing/merge.js';
import { statusOf } from '../../model/spec-record.js';
import { note, print, printJson } from '../output.js';
import { onSignals } from '../signals.js';
import { knownSpec } from '../work/current.js';
import { deadlineOf, patiently, type WaitOptions } from './waiting.js';

export async function merge(id: string, options: WaitOptions): Promise<void> {
  const deadline = deadlineOf(options);
  await withRuntime(findHome(options.home), async (runtime) => {
    const { first: signal } = onSignals();
    const askedAt = runtime.store.head().seq;
    await refreshInbox(runtime);
    if (knownSpec(runtime.store, id).open) await reapOrphans(runtime);
    const record = await patiently(deadline, signal, () =>
      mergeSpec(runtime, id, { by: 'owner', signal, tell: note, askedAt }),
    );
    settle(runtime.store);
    if (options.json) printJson(statusOf(record));
    else print(`${id} at ${record.commit?.slice(0, 12)}: ${record.reason}`);
  });
}
