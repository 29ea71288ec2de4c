import { findHome } from '../../config/home.js';
import { refreshInbox } from '../../daemon/inbox.js';
import { reopenUnderRaisedCaps } from '../../daemon/raised-caps.js';
import { settle } from '../../daemon/settle.js';
import { whileFollowing } from '../../jobs/lease.js';
import { withRuntime } from '../../jobs/runtime.js';
import { InputError } from '../../model/errors.js';
import { specSubject } from '../../model/journal.js';
import type { CommonOptions } from '../command.js';
import { type GoalOptions, specOfGoal } from '../intake/goal.js';
import { approveOne } from '../owner/approve.js';
import { follow } from './follow.js';

export async function run(
  file: string | undefined,
  options: CommonOptions & Partial<GoalOptions> & { key?: string; expires: string },
): Promise<void> {
  const { goal, done, scope, risk } = options;
  if ((file === undefined) === (goal === undefined) || (file !== undefined && (done || scope || risk)))
    throw new InputError('Give either a spec, or --goal with any of --done, --scope and --risk.', {
      fix: "For example: relay run --goal 'Slugs keep digits.'",
    });
  const home = findHome(options.home);
  await withRuntime(home, async (runtime) => {
    const from = runtime.store.head().seq;
    const spec = file ?? (await specOfGoal(runtime, options as GoalOptions));
    const { id } = await approveOne(home, spec, options);
    await whileFollowing(runtime, specSubject(id), async () => {
      await refreshInbox(runtime);
      reopenUnderRaisedCaps(runtime);
      settle(runtime.store);
      await follow(runtime, id, from, options);
    });
  });
}
