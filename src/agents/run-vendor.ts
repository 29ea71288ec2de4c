import { authorityOf, destinationOf } from '../gateway/allow-list.js';
import { parseObject } from '../gateway/apis/api.js';
import { GATEWAY_ORIGIN, MODEL_PATH } from '../gateway/inside.js';
import type { VendorAgentConfig } from '../model/config.js';
import { NO_USAGE } from '../model/usage.js';
import { accessOf } from './access.js';
import { ModelCalls } from './model-calls.js';
import { type Observed, supervise } from './supervise.js';
import type { AgentResult, AgentTask, RunEnding } from './task.js';
import { vendorEnding } from './vendor-ending.js';
import { stateDirFor, vendorProcess } from './vendor-process.js';
import { VENDORS } from './vendors/index.js';
import type { Conclusion, Invocation, Vendor } from './vendors/vendor.js';

const RESUME_NOTE =
  'Your run was interrupted, and the processes that you had started are gone. The files are as you left them. ' +
  'Carry on from there. The task is repeated below, after any feedback that the owner has given meanwhile.\n\n';

export async function runVendor(task: AgentTask, agent: VendorAgentConfig): Promise<AgentResult> {
  const vendor = VENDORS[agent.agent];
  const notStarted = (ending: RunEnding): AgentResult => ({
    run: { agent: agent.agent, ...ending, held_credential: false, usage: NO_USAGE, hosts: [] },
  });
  const access = accessOf(agent);
  if ('problem' in access) return notStarted({ ending: 'bad_key', detail: `${access.problem} ${access.fix}` });
  const exhausted = task.spending.exhausted();
  if (exhausted) return notStarted({ ending: 'over_budget', detail: exhausted });

  const calls = new ModelCalls(task, agent.model);
  const login = 'login' in access ? access.login : undefined;
  const judging = task.role === 'reviewer' || task.role === 'acceptor';
  const loginHosts = agent.baseUrl ? [authorityOf(destinationOf(new URL(agent.baseUrl)))] : vendor.login.hosts;
  const { refusal, report, stop } = calls;
  const baseUrl = agent.baseUrl ?? vendor.baseUrl;
  const model = 'key' in access ? { api: vendor.api, baseUrl, key: access.key, refusal, report } : undefined;

  const run = (resume: boolean): Promise<Observed> => {
    const invocation: Invocation = {
      model: agent.model,
      folder: task.cwd,
      stateDir: stateDirFor(agent.agent, judging),
      judging,
      resume,
      baseUrl: login ? agent.baseUrl : GATEWAY_ORIGIN + MODEL_PATH,
      login,
    };
    const prompt = (task.resume ? RESUME_NOTE : '') + task.prompt;
    const allowHosts = [...task.allowHosts, ...(login ? loginHosts : [])];
    const process = vendorProcess(agent.agent, invocation, vendor.start(invocation));
    return supervise({ ...task, prompt, allowHosts }, { ...process, model, stop });
  };
  const resume = task.resume === true && !judging;
  let observed = await run(resume);
  // It ended before it asked the model anything: there was no conversation, or none that it could read.
  const ended = ['finished', 'crashed'].includes(observed.ending.ending);
  if (resume && ended && !observed.usedGateway) observed = await run(false);

  const conclusion = conclusionIn(vendor, observed.stdout);
  // A login's calls pass the gateway encrypted, so the CLI's own count is all that there is.
  if (login && conclusion?.tokens) calls.charge(agent.model ?? agent.agent, conclusion.tokens);
  calls.throwIfUncharged();
  return {
    run: {
      agent: agent.agent,
      ...vendorEnding({ task, agent, observed, conclusion, calls }),
      held_credential: login !== undefined,
      usage: calls.usage,
      hosts: observed.hosts,
      ...(calls.model && { model: calls.model }),
    },
    answer: observed.answer,
  };
}

function conclusionIn(vendor: Vendor, stdout: string): Conclusion | undefined {
  for (const line of stdout.split('\n').slice(-100).reverse()) {
    const conclusion = vendor.conclusion(parseObject(line) ?? {});
    if (conclusion) return conclusion;
  }
  return undefined;
}
