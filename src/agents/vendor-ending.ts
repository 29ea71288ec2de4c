import { type Fault, faultOf } from '../gateway/faults.js';
import type { VendorAgentConfig } from '../model/config.js';
import { oneLine } from '../model/text.js';
import { keyVariableOf } from './access.js';
import type { ModelCalls } from './model-calls.js';
import type { Observed } from './supervise.js';
import type { AgentTask, RunEnding } from './task.js';
import { VENDORS } from './vendors/index.js';
import type { Conclusion } from './vendors/vendor.js';

interface VendorRun {
  task: Pick<AgentTask, 'role' | 'signal'>;
  agent: VendorAgentConfig;
  observed: Observed;
  conclusion: Conclusion | undefined;
  calls: ModelCalls;
}

/** What the gateway saw outranks what the CLI says: their exit statuses and messages do not tell failures apart. */
export function vendorEnding({ task, agent, observed, conclusion, calls }: VendorRun): RunEnding {
  const { ending } = observed.ending;
  if (task.signal.aborted && ending === 'aborted') return observed.ending;
  if (calls.fault && calls.stop.aborted) return faultEnding(calls.fault, agent);
  if (ending === 'stalled' && calls.leftWaiting) return { ending: 'outage', detail: "The model's API went silent." };
  if (ending !== 'finished' && ending !== 'crashed') return observed.ending;

  const succeeded = ending === 'finished' && conclusion !== undefined && conclusion.error === undefined;
  // An agent that has answered is not undone by a failed call for some chore after it.
  if (succeeded && (!calls.fault || observed.answer !== undefined)) return observed.ending;
  const fault = calls.fault ?? (agent.auth === 'staged-login' ? faultInWords(conclusion?.error) : undefined);
  if (fault) return faultEnding(fault, agent);
  if (conclusion?.error)
    return { ending: 'crashed', detail: `The ${task.role} failed: ${oneLine(conclusion.error, 300)}` };
  // A CLI that catches a signal may exit 0, but it draws no conclusion.
  return ending === 'crashed' ? observed.ending : { ending: 'killed', detail: `The ${task.role} quit part way.` };
}

function faultEnding({ kind, detail, retryAt }: Fault, agent: VendorAgentConfig): RunEnding {
  if (kind === 'rejected') return { ending: 'crashed', detail };
  if (kind !== 'bad_key') return { ending: kind, detail, ...(retryAt && { retry_at: retryAt.toISOString() }) };
  const check = `Check the key in ${keyVariableOf(agent)}, and its account.`;
  return { ending: kind, detail: `${detail} ${agent.auth === 'api-key' ? check : VENDORS[agent.agent].login.fix}` };
}

/** With a staged login the gateway sees no status, so the CLI's words have to do. */
function faultInWords(error = ''): Fault | undefined {
  const status =
    /\b(40[123]|429|5\d\d)\b/.exec(error)?.[1] ??
    (/(usage|rate|your) limit|quota/i.test(error) ? 429 : /log ?in|sign in|authenticat/i.test(error) ? 401 : undefined);
  return status ? faultOf(Number(status), error) : undefined;
}
