import type { Config } from '../model/config.js';
import type { Delay } from '../model/delay.js';
import { Refusal } from '../model/errors.js';
import type { AgentRun } from '../model/formats.js';
import { rateLimitEnd } from './stops.js';
import { backoffEnd, capOn } from './suspension.js';

/** An errand's agent gave nothing usable. How its last run ended tells whether waiting can help. */
export class FailedRun extends Refusal {
  constructor(
    message: string,
    readonly run: AgentRun | undefined,
  ) {
    super(message);
  }
}

/** Errands wait for the model's API as attempts do, under the same caps. Anything else goes to the owner. */
export function delayAfter(error: unknown, earlier: Delay[], limits: Config['limits']): Delay | undefined {
  const run = error instanceof FailedRun ? error.run : undefined;
  if (run?.ending !== 'rate_limited' && run?.ending !== 'outage') return undefined;
  const cause = run.ending === 'outage' ? 'infra' : 'rate_limit';
  const times = earlier.filter((delay) => delay.cause === cause).length;
  if (times >= capOn(cause, limits)) return undefined;
  // The step is paid for again from its start, so even a limit that resets at once is backed off from.
  const until = Math.max(backoffEnd(times).getTime(), cause === 'infra' ? 0 : rateLimitEnd(run).getTime());
  return { cause, reason: run.detail, until: new Date(until).toISOString() };
}
