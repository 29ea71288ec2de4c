import type { Runtime } from '../attempt/runtime.js';
import { tendDeliveries } from '../landing/tend.js';
import { explain } from '../model/errors.js';
import { tendPlans } from '../planning/advance.js';
import { pausedByOwner } from '../store/pause.js';
import { tendThreads } from '../threads/drive.js';
import { Chore, type Worked } from './chore.js';
import { sendNotices } from './notices.js';
import { sweep } from './sweep.js';

export interface Chores {
  /** Work that follows from specs moving on. Each costs next to nothing when it has nothing to do. */
  tending: Chore[];
  sweep: Chore;
  notices: Chore;
}

const TEND_MS = 30_000;
const SWEEP_MS = 5 * 60_000;

export function makeChores(
  current: () => Runtime,
  { stop: signal, drain }: { stop: AbortSignal; drain: AbortSignal },
  wake: () => void,
): Chores {
  const halted = (): boolean => drain.aborted || pausedByOwner(current().store);
  const chore = (
    everyMs: number,
    work: (runtime: Runtime, signal: AbortSignal, halted: () => boolean) => Worked,
  ): Chore =>
    new Chore(
      everyMs,
      () => work(current(), signal, halted),
      (error) => {
        if (error === undefined) wake();
        else if (!signal.aborted) current().log.warn({ err: error }, explain(error));
      },
    );
  return {
    tending: [tendDeliveries, tendPlans, tendThreads].map((work) => chore(TEND_MS, work)),
    sweep: chore(SWEEP_MS, sweep),
    notices: chore(Infinity, ({ store, config, log }) =>
      sendNotices(store, config.notify, (message) => log.warn(message)),
    ),
  };
}
