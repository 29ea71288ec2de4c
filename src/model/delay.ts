/** A plan's or a thread's wait for the model's API, after which its step is taken again. */
export interface Delay {
  cause: 'infra' | 'rate_limit';
  reason: string;
  until: string;
}

/** The last of a step's delays, until it is over. */
export function pendingDelay(delays: Delay[], now: number): Delay | undefined {
  const last = delays.at(-1);
  return last && Date.parse(last.until) > now ? last : undefined;
}

/** When the first of several steps' pending delays ends. */
export function soonestEnd(steps: Delay[][], now: number): number | undefined {
  const ends = steps.flatMap((delays) => pendingDelay(delays, now) ?? []).map(({ until }) => Date.parse(until));
  return ends.length > 0 ? Math.min(...ends) : undefined;
}

export function describeDelay(delays: Delay[], now: number): string | null {
  const delay = pendingDelay(delays, now);
  return delay ? `${delay.reason} Relay tries again at ${delay.until}.` : null;
}
