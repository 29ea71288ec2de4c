import { submitWork } from '../../attempt/submit.js';
import { findHome } from '../../config/home.js';
import { refreshInbox } from '../../daemon/inbox.js';
import { settle } from '../../daemon/settle.js';
import { withRuntime } from '../../jobs/runtime.js';
import type { CommonOptions } from '../command.js';
import { knownSpec } from './current.js';
import { follow } from './follow.js';

interface SubmitOptions extends CommonOptions {
  commit: string;
  authorVendor?: string;
  authorModel?: string;
}

export async function submit(id: string, options: SubmitOptions): Promise<void> {
  await withRuntime(findHome(options.home), async (runtime) => {
    const { store } = runtime;
    await refreshInbox(runtime);
    settle(store);
    const from = store.head().seq;
    await submitWork(runtime, knownSpec(store, id), options.commit, {
      vendor: options.authorVendor,
      model: options.authorModel,
    });
    await follow(runtime, id, from, options);
  });
}
