import { findHome } from '../../config/home.js';
import { refreshInbox } from '../../daemon/inbox.js';
import { reopenUnderRaisedCaps } from '../../daemon/raised-caps.js';
import { settle } from '../../daemon/settle.js';
import { withRuntime } from '../../jobs/runtime.js';
import type { CommonOptions } from '../command.js';
import { approveFile } from '../owner/approve.js';
import { follow } from './follow.js';

export async function run(file: string, options: CommonOptions & { key?: string; expires: string }): Promise<void> {
  const home = findHome(options.home);
  await withRuntime(home, async (runtime) => {
    const from = runtime.store.head().seq;
    const { id } = await approveFile(home, file, options);
    await refreshInbox(runtime);
    reopenUnderRaisedCaps(runtime);
    settle(runtime.store);
    await follow(runtime, id, from, options);
  });
}
