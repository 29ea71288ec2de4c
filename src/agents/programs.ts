import type { AgentConfig } from '../model/config.js';

/** What an agent's sandbox must provide, as `OpenRequest.programs`. */
export function programsFor(agent: AgentConfig): Record<string, string> {
  return agent.agent === 'command' ? {} : { [agent.agent]: agent.bin ?? agent.agent };
}
