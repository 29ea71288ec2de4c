import { setTimeout as sleep } from 'node:timers/promises';
import { flagPlace } from '../../config/typed/read.js';
import { readDuration } from '../../config/typed/values.js';
import { daemonStatus } from '../../daemon/heartbeat.js';
import { followJob } from '../../jobs/follow.js';
import { withRuntime } from '../../jobs/runtime.js';
import { errorFor } from '../../jobs/stop.js';
import { Refusal } from '../../model/errors.js';
import { isClosed, isDriven, seatOf, type Thread } from '../../model/thread.js';
import { pausedByOwner } from '../../store/pause.js';
import { threadJob } from '../../threads/job.js';
import { knownThread } from '../../threads/journal.js';
import { onSignals } from '../signals.js';
import { openThreadContext, printStanding, type SeatOptions } from './context.js';

const EXIT = { yourTurn: 0, deadline: 4, owner: 5, closed: 6 };
const POLL_MS = 200;

/** With no `--as`, waits until Relay has no turn to drive. With no daemon, this process drives, and finishes a turn that it began. */
export async function wait(name: string, options: SeatOptions & { timeout: string }): Promise<void> {
  const deadline = Date.now() + readDuration(options.timeout, flagPlace('--timeout'));
  const { home, store } = await openThreadContext(options);
  const { as } = options;
  if (as && !seatOf(knownThread(store, name), as))
    throw new Refusal(`${as} has no seat in ${name}.`, { fix: `Take one: relay thread join ${name} --as ${as}` });
  const { first: signal } = onSignals();
  for (;;) {
    const thread = knownThread(store, name);
    const exitCode = exitFor(thread, as) ?? (signal.aborted || Date.now() >= deadline ? EXIT.deadline : undefined);
    if (exitCode !== undefined) {
      printStanding(thread, options);
      process.exitCode = exitCode;
      return;
    }
    const enough = (): boolean => Date.now() >= deadline || daemonStatus(home, store).running || pausedByOwner(store);
    if (isDriven(thread) && !enough()) {
      const setback = await withRuntime(home, (runtime) =>
        followJob(runtime, threadJob(runtime, name), { signal, enough }),
      );
      if (setback?.kind === 'pause') throw errorFor(setback);
    }
    await sleep(POLL_MS);
  }
}

function exitFor(thread: Thread, as: string | undefined): number | undefined {
  if (isClosed(thread)) return EXIT.closed;
  if (thread.state !== 'open') return EXIT.owner;
  if (isDriven(thread)) return undefined;
  // A driven producer's passed work is for the other party to close.
  const due = !as || seatOf(thread, as) === thread.next || thread.seats[thread.next]?.driven;
  return due ? EXIT.yourTurn : undefined;
}
