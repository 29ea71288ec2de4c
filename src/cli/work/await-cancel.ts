import { setTimeout as sleep } from 'node:timers/promises';
import { runAttempt } from '../../attempt/run-spec.js';
import type { Home } from '../../config/home.js';
import { withRuntime } from '../../jobs/runtime.js';
import { specSubject } from '../../model/journal.js';
import type { Store } from '../../store/store.js';

const WAIT_MS = 30_000;

/** Waits for whoever runs the attempt to end it. If nobody does, ends it here. */
export async function awaitCancel(home: Home, store: Store, id: string): Promise<void> {
  for (
    const deadline = Date.now() + WAIT_MS;
    store.spec(id)?.open?.cancelling && Date.now() < deadline;
    await sleep(100)
  ) {
    if (store.leases.holder(specSubject(id))) continue;
    await withRuntime(home, (runtime) => runAttempt(runtime, id, new AbortController().signal));
  }
}
