import { authorityOf, destinationOf } from '../gateway/allow-list.js';
import { parseObject } from '../gateway/apis/api.js';
import { MODEL_URL } from '../gateway/inside.js';
import type { VendorAgentConfig } from '../model/config.js';
import { shellQuote } from '../model/text.js';
import { INSIDE } from '../sandbox/sandbox.js';
import { isJudge, layOut, stateDirFor } from './layout.js';
import type { AgentSettings } from './settings/folder.js';
import { supervise } from './supervise.js';
import { type AgentTask, type Equipment, type Observed, RESUME_NOTE, type RunReport } from './task.js';
import { VENDORS } from './vendors/index.js';

const LAST_EVENTS = 100;

export async function runVendor(task: AgentTask, agent: VendorAgentConfig, equipment: Equipment): Promise<RunReport> {
  const vendor = VENDORS[agent.agent];
  const { model, stop, login, settings } = equipment;
  const judging = isJudge(task);
  const stateDir = stateDirFor(agent.agent, judging);
  const loginHosts = agent.baseUrl ? [authorityOf(destinationOf(new URL(agent.baseUrl)))] : vendor.login.hosts;

  const run = (resume: boolean): Promise<Observed> => {
    const baseUrl = login ? agent.baseUrl : MODEL_URL;
    const invocation = { folder: task.cwd, stateDir, judging, resume, baseUrl, login, servers: settings?.servers };
    const { args, env, ...contents } = vendor.start({ ...agent, args: agent.args ?? [], ...invocation });
    const settingsDir = [stateDir, vendor.settings.under].filter(Boolean).join('/');
    const { prelude, inputs } = layOut({ stateDir, judging, settings, settingsDir, ...contents });
    const command = `${prelude}exec ${INSIDE.programs}/${agent.agent} ${args.map(shellQuote).join(' ')}`;
    const prompt = (task.resume ? RESUME_NOTE : '') + task.prompt + (judging ? skillsNote(settingsDir, settings) : '');
    const allowHosts = [...task.allowHosts, ...(login ? loginHosts : [])];
    return supervise({ ...task, prompt, allowHosts }, { command, env, inputs, model, stop });
  };
  const resume = task.resume === true && !judging;
  let observed = await run(resume);
  // It ended before it asked the model anything: there was no conversation, or none that it could read.
  const ended = ['finished', 'crashed'].includes(observed.ending.ending);
  if (resume && ended && !observed.usedGateway) observed = await run(false);

  const lines = observed.stdout.split('\n').slice(-LAST_EVENTS);
  const conclusion = vendor.conclusion(lines.map((line) => parseObject(line) ?? {}));
  // With a key, the gateway has seen each failure for itself.
  return { observed, conclusion: conclusion && !login ? { ...conclusion, fault: undefined } : conclusion };
}

/** What keeps Claude Code from attaching the candidate's files also keeps it from listing the owner's skills. */
function skillsNote(dir: string, settings: AgentSettings | undefined): string {
  const skills = (settings?.files ?? []).filter(({ path }) => /^skills\/[^/]+\/SKILL\.md$/.test(path));
  return skills.map(({ path }) => `\nThe owner has given you the skill in ${dir}/${path}.`).join('');
}
