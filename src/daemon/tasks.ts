import type { Runtime } from '../jobs/runtime.js';
import { pollDeliveries } from '../landing/poll.js';
import { explain } from '../model/errors.js';
import { needsOf } from '../needs/needs.js';
import { NeedNotices } from './need-notices.js';
import { sendNotices } from './notices.js';
import type { Pauses } from './pauses.js';
import { sweep } from './sweep.js';
import { Task } from './task.js';

export type Tasks = Record<'landing' | 'intake' | 'sweep' | 'needs' | 'notices', Task>;

const LANDING_MS = 30_000;
const SWEEP_MS = 5 * 60_000;
/** Some needs come with time alone, such as an expired grant. */
const NEEDS_MS = 10_000;

export function makeTasks(current: () => Runtime, pauses: Pauses, signal: AbortSignal, wake: () => void): Tasks {
  const task = (everyMs: number, work: (runtime: Runtime) => Promise<void>): Task =>
    new Task(
      everyMs,
      () => work(current()),
      (error) => {
        if (error === undefined) wake();
        else if (!signal.aborted) current().log.warn({ err: error }, explain(error));
      },
    );
  const needNotices = new NeedNotices();
  const tasks: Tasks = {
    landing: task(LANDING_MS, (runtime) =>
      pollDeliveries(runtime, signal).finally(() => {
        tasks.needs.request();
        tasks.intake.request();
      }),
    ),
    // It follows each look at the deliveries, which may have news for an issue.
    intake: task(2 * LANDING_MS, async (runtime) => {
      const { config, store } = runtime;
      if (config.forge.kind === 'none' || !config.forge.intake) return store.setFoundNeed('intake', undefined);
      await (await import('../intake/poll.js'))
        .pollIntake(runtime, config.forge, signal)
        .finally(() => tasks.needs.request());
    }),
    sweep: task(SWEEP_MS, sweep),
    needs: task(NEEDS_MS, async (runtime) =>
      needNotices.tell(runtime, needsOf(runtime.home, runtime.store, { pauses: pauses.all })),
    ),
    notices: task(Infinity, ({ store, config, log }) =>
      sendNotices(store, config.notify, (message) => log.warn(message)),
    ),
  };
  return tasks;
}
