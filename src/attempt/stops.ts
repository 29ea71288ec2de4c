import type { AgentRun } from '../model/formats.js';
import type { AttemptEnding, SuspendCause } from '../model/spec-events.js';

/** Thrown, or given as an abort reason, to end an attempt from wherever it is. */
export class EndAttempt extends Error {
  constructor(readonly ending: AttemptEnding) {
    super(ending.reason);
  }
}

/** Thrown, or given as an abort reason, to put an attempt aside for later. */
export class Suspend extends Error {
  constructor(
    readonly why: SuspendCause,
    reason: string,
    readonly until: Date | null = null,
  ) {
    super(reason);
  }
}

const RATE_LIMIT_WAIT_MS = 60_000;

/** Suspends where an agent's run ended through no fault of the agent or its work. */
export function suspendIfFaultless(run: AgentRun): void {
  const { ending, detail } = run;
  if (ending === 'bad_key') throw new Suspend('bad_key', detail);
  if (ending === 'killed') throw new Suspend('interrupted', detail, new Date());
  if (ending === 'outage') throw new Suspend('infra', detail);
  if (ending === 'rate_limited') throw new Suspend('rate_limit', detail, rateLimitEnd(run));
}

export function rateLimitEnd({ retry_at }: AgentRun): Date {
  return new Date(retry_at ?? Date.now() + RATE_LIMIT_WAIT_MS);
}
