import type { Fault } from '../gateway/faults.js';
import type { AgentConfig } from '../model/config.js';
import { oneLine } from '../model/text.js';
import { keyVariableOf, usesLogin } from './access.js';
import type { ModelCalls } from './model-calls.js';
import type { AgentTask, RunEnding, RunReport } from './task.js';
import { VENDORS } from './vendors/index.js';

/** What the gateway saw outranks what the agent says: exit statuses and messages do not tell failures apart. */
export function endingOf(
  { agent, role, signal }: AgentTask,
  { observed, conclusion }: RunReport,
  calls: ModelCalls | undefined,
): RunEnding {
  const { ending } = observed.ending;
  const answered = calls?.hadGoodCall || conclusion?.tokens?.output;
  const failedWith = (fault: Fault): RunEnding => ({
    ...faultEnding(fault, agent),
    ...(fault.kind === 'outage' && answered && { good_call: true }),
  });
  if (signal.aborted && ending === 'aborted') return observed.ending;
  if (calls?.fault && calls.stop.aborted) return failedWith(calls.fault);
  if (ending === 'stalled' && calls?.leftWaiting)
    return failedWith({ kind: 'outage', detail: "The model's API went silent." });
  if (ending !== 'finished' && ending !== 'crashed') return observed.ending;

  const succeeded = ending === 'finished' && conclusion !== undefined && conclusion.error === undefined;
  // An agent that has answered is not undone by a failed call after it.
  if (succeeded && (!calls?.fault || calls.onlyChoreFailed || observed.answer !== undefined)) return observed.ending;
  const fault = calls?.fault ?? conclusion?.fault;
  if (fault) return failedWith(fault);
  if (conclusion?.error) return { ending: 'crashed', detail: `The ${role} failed: ${oneLine(conclusion.error, 300)}` };
  // A CLI that catches a signal may exit 0, but it draws no conclusion.
  return ending === 'crashed' ? observed.ending : { ending: 'killed', detail: `The ${role} quit part way.` };
}

function faultEnding(fault: Fault, agent: AgentConfig): RunEnding {
  const { kind, retryAt } = fault;
  return {
    ending: kind === 'rejected' ? 'crashed' : kind,
    detail: [fault.detail, adviceOn(fault, agent)].filter(Boolean).join(' '),
    ...(retryAt && { retry_at: retryAt.toISOString() }),
  };
}

function adviceOn({ kind, status }: Fault, agent: AgentConfig): string | undefined {
  const variable = keyVariableOf(agent);
  if (kind === 'no_credit')
    return "The account's credit, spend limit or quota is used up. Add to it, or wait for it to renew.";
  if (kind === 'bad_agent' && status) return "Check the agent's `model` and `base_url` in relay.yaml.";
  if (kind !== 'bad_key') return undefined;
  if (usesLogin(agent)) return VENDORS[agent.agent].login.fix;
  return variable ? `Check the key in ${variable}, and its account.` : "Name its key's variable in `api_key_env`.";
}
