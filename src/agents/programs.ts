import { basename } from 'node:path';
import { type AgentConfig, isVendor } from '../model/config.js';

/** What an agent's sandbox must provide, as `OpenRequest.programs`. */
export function programsFor(agent: AgentConfig): Record<string, string> {
  if (isVendor(agent)) return { [agent.agent]: agent.bin ?? agent.agent };
  return agent.bin ? { [basename(agent.bin)]: agent.bin } : {};
}
