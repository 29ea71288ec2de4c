import type { AgentConfig, Limits } from './config.js';
import type { AgentFacts, LaunchLimits } from './formats.js';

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
