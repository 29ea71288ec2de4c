import { NO_USAGE } from '../model/usage.js';
import { runVendor } from './run-vendor.js';
import { supervise } from './supervise.js';
import type { AgentResult, AgentTask } from './task.js';

/** One run of an agent, in any role. However the agent ends, that is data; only a failure of the host rejects. */
export async function runAgent(task: AgentTask): Promise<AgentResult> {
  const { agent } = task;
  if (agent.agent !== 'command') return runVendor(task, agent);
  const { ending, hosts, answer } = await supervise(task, { command: agent.run });
  return { run: { agent: 'command', ...ending, held_credential: false, usage: NO_USAGE, hosts }, answer };
}
