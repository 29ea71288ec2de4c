import type { AgentConfig, Limits } from './config.js';
import type { AgentFacts, Launch, LaunchLimits } from './formats.js';

/** An agent as evidence names it. */
export function factsOf(agent: AgentConfig): AgentFacts {
  return agent.agent === 'command' ? agent : { agent: agent.agent, model: agent.model, auth: agent.auth };
}

/** Limits as evidence gives them. */
export function limitFactsOf({ reviewRounds, reviewRetries, timeoutMs, stallMs, usd, tokens }: Limits): LaunchLimits {
  return {
    review_rounds: reviewRounds,
    review_retries: reviewRetries,
    timeout_ms: timeoutMs,
    stall_ms: stallMs,
    usd,
    tokens,
  };
}

/** Who last worked on an attempt's change: its own worker if that ran, or else the one that made its seed. */
export function workerOf({ worker, seed }: Launch, rounds: { worker?: unknown }[]): AgentFacts | undefined {
  return rounds.some((round) => round.worker) ? worker : seed?.worker;
}
