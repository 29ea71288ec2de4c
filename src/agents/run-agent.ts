import type { ModelAccess } from '../gateway/model-route.js';
import { isVendor } from '../model/config.js';
import { explain, InputError } from '../model/errors.js';
import { factsOf, limitFactsOf } from '../model/facts.js';
import { stated } from '../model/stated.js';
import { NO_USAGE } from '../model/usage.js';
import { accessOf, billerOf, providerOf } from './access.js';
import { customProcess, JUDGE_NOTE } from './custom-process.js';
import { endingOf } from './ending.js';
import { isJudge } from './layout.js';
import { ModelCalls } from './model-calls.js';
import { runVendor } from './run-vendor.js';
import { settingsOrProblem } from './settings/folder.js';
import { supervise } from './supervise.js';
import type { AgentResult, AgentTask, Equipment, RunEnding, RunReport } from './task.js';

/** One run of an agent, in any role. However the agent ends, that is data; only a failure of the host rejects. */
export async function runAgent(task: AgentTask): Promise<AgentResult> {
  const { agent, limits, spending } = task;
  const named = { agent: agent.agent, settings: { agent: factsOf(agent), limits: limitFactsOf(limits) } };
  const notStarted = (ending: RunEnding['ending'], detail: string): AgentResult => ({
    run: { ...named, ending, detail, held_credential: false, usage: NO_USAGE, hosts: [] },
  });
  const access = accessOf(agent);
  if ('problem' in access) return notStarted('bad_key', `${access.problem} ${access.fix}`);
  const provider = providerOf(agent);
  const exhausted = provider && spending.exhausted();
  if (exhausted) return notStarted('over_budget', exhausted);
  const settings = await settingsOrProblem(agent);
  if (settings instanceof InputError) return notStarted('bad_agent', explain(settings));

  const login = 'login' in access ? access.login : undefined;
  const calls = provider && (await openAccount(task, provider.baseUrl));
  const model: ModelAccess | undefined =
    calls && !login ? { ...provider, ...access, refusal: calls.refusal, report: calls.report } : undefined;
  const outcome = await start(task, { model, stop: calls?.stop, login, settings });
  const { observed, conclusion } = outcome;
  // A login's calls pass the gateway encrypted, so the CLI's own count is all that there is.
  if (login && conclusion?.tokens) calls?.charge(agent.model ?? agent.agent, { tokens: conclusion.tokens });
  calls?.throwIfUncharged();
  return {
    run: stated({
      ...named,
      ...endingOf(task, outcome, calls),
      held_credential: login !== undefined,
      usage: calls?.usage ?? NO_USAGE,
      hosts: observed.hosts,
      settings_sha256: settings?.sha256,
      model: calls?.model ?? agent.model,
    }),
    answer: observed.answer,
    ownCount: conclusion,
  };
}

/** The price table is slow to load, and an agent that calls no model does without it. */
async function openAccount({ agent, prices, spending }: AgentTask, provider: string): Promise<ModelCalls> {
  const { Prices } = await import('../gateway/prices.js');
  return new ModelCalls(spending, new Prices({ prices, alias: agent.model, baseUrl: billerOf(agent) }), provider);
}

async function start(task: AgentTask, equipment: Equipment): Promise<RunReport> {
  const { agent } = task;
  if (isVendor(agent)) return runVendor(task, agent, equipment);
  if (agent.agent === 'acp') return (await import('./acp/run.js')).runAcp(task, agent, equipment);
  // A command with no model has no instructions to load, and judges from within the worktree.
  const judging = isJudge(task) && agent.api !== undefined;
  const prompt = task.prompt + (judging ? JUDGE_NOTE : '');
  return { observed: await supervise({ ...task, prompt }, customProcess(agent, equipment, judging)), conclusion: {} };
}
