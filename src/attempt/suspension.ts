import { existsSync } from 'node:fs';
import { statfs } from 'node:fs/promises';
import type { Runtime } from '../jobs/runtime.js';
import type { Config } from '../model/config.js';
import { explain } from '../model/errors.js';
import type { AttemptEnding, SuspendCause } from '../model/spec-events.js';
import { type Attempt, recordOf } from './context.js';
import { Suspend } from './stops.js';

const FIRST_BACKOFF_MS = 1000;
const LONGEST_BACKOFF_MS = 10 * 60_000;
const MAX_WAITS = 100;
const MIN_FREE_BYTES = 16 * 1024 * 1024;

/** An error that is not the worker's doing: a pause if the machine is unfit, otherwise another try after a while. */
export async function suspensionFor(attempt: Attempt, error: unknown): Promise<Suspend> {
  if (error instanceof Suspend && error.why !== 'infra') return error;
  const unfit = await unfitness(attempt.runtime);
  if (unfit) return new Suspend('unfit', unfit);
  return new Suspend('infra', explain(error), backoffEnd(recordOf(attempt).budget.suspensions.infra ?? 0));
}

export function backoffEnd(tries: number): Date {
  return new Date(Date.now() + Math.min(FIRST_BACKOFF_MS * 3 ** tries, LONGEST_BACKOFF_MS));
}

/** Waiting is a loop too, so it has a cap. */
export function capOn(cause: SuspendCause, limits: Config['limits']): number {
  return cause === 'infra' ? limits.infraRetries : MAX_WAITS;
}

export function capReached(attempt: Attempt, { why, message }: Suspend): AttemptEnding | undefined {
  const times = recordOf(attempt).budget.suspensions[why] ?? 0;
  if (why === 'shutdown' || times < capOn(why, attempt.runtime.config.limits)) return undefined;
  return {
    outcome: 'infra_error',
    reason: `${message} That is no fault of the work, and was tried ${times + 1} times.`,
  };
}

/** Why nothing can run on this machine just now, if that is so. */
export async function unfitness({ home, driver }: Runtime): Promise<string | undefined> {
  const { bavail, bsize } = await statfs(home.dir);
  if (bavail * bsize < MIN_FREE_BYTES) return `The disk that holds ${home.dir} is full. Free some space.`;
  if (!existsSync(home.inbox)) return `The inbox, ${home.inbox}, is gone. Put it back.`;
  const problem = (await driver.diagnose()).find(({ level }) => level === 'problem');
  return problem && [problem.message, problem.fix].filter(Boolean).join(' ');
}
