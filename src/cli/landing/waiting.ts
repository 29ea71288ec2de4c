import { setTimeout as sleep } from 'node:timers/promises';
import ms from 'ms';
import { InputError, NotYet, Refusal } from '../../model/errors.js';
import type { CommonOptions } from '../command.js';
import { note } from '../output.js';

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 15_000;

export interface WaitOptions extends CommonOptions {
  wait?: string;
}

export function deadlineOf({ wait }: WaitOptions): number {
  if (wait === undefined) return 0;
  const length = /[a-z]$/i.test(wait) ? ms(wait as ms.StringValue) : undefined;
  if (length !== undefined && length >= 0) return Date.now() + length;
  throw new InputError(`--wait takes a duration, not "${wait}".`, { fix: 'Give one such as 90s or 20m.' });
}

/** Tries again until the deadline, for as long as only time stands in the way. */
export async function patiently<T>(deadline: number, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  let told = '';
  try {
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof NotYet) || Date.now() >= deadline) throw error;
        if (error.message !== told) note(`Waiting. ${error.message}`);
        told = error.message;
      }
      await sleep(Math.max(0, Math.min(pause, deadline - Date.now())), undefined, { signal });
    }
  } catch (error) {
    throw signal.aborted ? new Refusal('Interrupted.', { fix: 'Run the command again to go on.' }) : error;
  }
}
