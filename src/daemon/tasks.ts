import type { Runtime } from '../jobs/runtime.js';
import { tendDeliveries } from '../landing/tend.js';
import { explain } from '../model/errors.js';
import { tendPlans } from '../planning/advance.js';
import { pausedByOwner } from '../store/pause.js';
import { tendThreads } from '../threads/drive.js';
import { sendNotices } from './notices.js';
import { sweep } from './sweep.js';
import { Task, type Worked } from './task.js';

export interface Tasks {
  /** Work that follows from specs moving on. Each costs next to nothing when it has nothing to do. */
  tending: Task[];
  sweep: Task;
  notices: Task;
}

const TEND_MS = 30_000;
const SWEEP_MS = 5 * 60_000;

export function makeTasks(
  current: () => Runtime,
  { stop: signal, drain }: { stop: AbortSignal; drain: AbortSignal },
  wake: () => void,
): Tasks {
  const halted = (): boolean => drain.aborted || pausedByOwner(current().store);
  const task = (
    everyMs: number,
    work: (runtime: Runtime, signal: AbortSignal, halted: () => boolean) => Worked,
  ): Task =>
    new Task(
      everyMs,
      () => work(current(), signal, halted),
      (error) => {
        if (error === undefined) wake();
        else if (!signal.aborted) current().log.warn({ err: error }, explain(error));
      },
    );
  return {
    tending: [tendDeliveries, tendPlans, tendThreads].map((work) => task(TEND_MS, work)),
    sweep: task(SWEEP_MS, sweep),
    notices: task(Infinity, ({ store, config, log }) =>
      sendNotices(store, config.notify, (message) => log.warn(message)),
    ),
  };
}
