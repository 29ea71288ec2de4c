import { EnvironmentError, explain, InputError, Refusal, type RelayError } from '../model/errors.js';
import type { AgentRun } from '../model/formats.js';
import { isAccountCause, type Stop } from '../model/setback.js';
import { unfitness } from './fitness.js';
import type { Runtime } from './runtime.js';

const RATE_LIMIT_WAIT_MS = 60_000;

/** Thrown, or given as an abort reason, to stop a run from wherever it is. */
export class Stopped extends Error {
  constructor(
    readonly stop: Stop,
    /** The agent's run that led to it. */
    readonly run?: AgentRun,
  ) {
    super(stop.reason);
  }
}

/** The Stop for an agent's run that ended through no fault of the agent or its work. */
export function stopAfter({ ending, detail: reason, retry_at }: AgentRun): Stop | undefined {
  if (isAccountCause(ending)) return { cause: ending, reason };
  if (ending === 'killed') return { cause: 'interrupted', reason };
  if (ending === 'outage') return { cause: 'outage', reason };
  if (ending !== 'rate_limited') return undefined;
  return { cause: 'rate_limit', reason, notBefore: retry_at ? Date.parse(retry_at) : Date.now() + RATE_LIMIT_WAIT_MS };
}

/** Any error as a Stop. An unfit machine explains whatever else went wrong on it. */
export async function stopFor(runtime: Runtime, error: unknown): Promise<Stop> {
  const refused = error instanceof Refusal || error instanceof InputError;
  const stop: Stop =
    error instanceof Stopped ? error.stop : { cause: refused ? 'refused' : 'infra', reason: explain(error) };
  const unfit = (stop.cause === 'infra' || stop.cause === 'launch') && (await unfitness(runtime));
  return unfit ? { cause: 'unfit', reason: unfit } : stop;
}

/** For a command that ends at a setback. */
export function errorFor({ cause, reason }: Stop): RelayError {
  return ['infra', 'outage', 'launch', 'unfit'].includes(cause) ? new EnvironmentError(reason) : new Refusal(reason);
}
