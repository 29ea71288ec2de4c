import { factsOf, limitFactsOf } from '../model/facts.js';
import { NO_USAGE } from '../model/usage.js';
import { runVendor } from './run-vendor.js';
import { supervise } from './supervise.js';
import type { AgentResult, AgentTask } from './task.js';

/** One run of an agent, in any role. However the agent ends, that is data; only a failure of the host rejects. */
export async function runAgent(task: AgentTask): Promise<AgentResult> {
  const { agent, limits } = task;
  const { run, answer } = await (agent.agent === 'command' ? runCommand(task, agent.run) : runVendor(task, agent));
  return { run: { ...run, settings: { agent: factsOf(agent), limits: limitFactsOf(limits) } }, answer };
}

async function runCommand(task: AgentTask, command: string): Promise<AgentResult> {
  const { ending, hosts, answer } = await supervise(task, { command });
  return { run: { agent: 'command', ...ending, held_credential: false, usage: NO_USAGE, hosts }, answer };
}
