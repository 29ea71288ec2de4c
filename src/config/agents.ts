import { basename } from 'node:path';
import type { AgentConfig, Config } from '../model/config.js';
import { InputError } from '../model/errors.js';
import type { AgentName, AgentSection, ConfigFile } from '../model/formats.js';
import { schemas } from '../model/generated/schemas.js';
import { stated } from '../model/stated.js';
import { oneLine, shellQuote } from '../model/text.js';
import { hostPath } from './sections.js';
import type { Place } from './typed/read.js';
import { folded, suggest } from './typed/suggest.js';
import { readCommand, readUrl } from './typed/values.js';

export const AGENT_NAMES = (schemas['agent-name'] as { enum: AgentName[] }).enum;

type Roles = Pick<Config, 'agents' | 'worker' | 'workers' | 'reviewer' | 'planner' | 'acceptor'>;

/** The agents of relay.yaml. A role may name one of `agents`, and its other keys then replace that agent's. */
export function applyAgents(file: ConfigFile, top: Place, base: string): Roles {
  const named = new Map(Object.entries(file.agents ?? {}));
  const agents = [...named].map(([name, section]): [string, AgentConfig] => {
    if ([...AGENT_NAMES, 'none'].includes(folded(name)))
      throw top.at('agents', name).problem('has a meaning of its own. Choose another name.');
    return [name, applyAgent(section, top.at('agents', name), base, [])];
  });
  const role = (section: AgentSection, place: Place): AgentConfig => {
    const { agent, ...own } = section;
    return applyAgent({ agent, ...named.get(agent), ...own }, place, base, [...named.keys()]);
  };
  const judge = (key: 'reviewer' | 'acceptor', section: AgentSection | 'none'): AgentConfig | 'none' =>
    section === 'none' ? section : role(section, top.at(key));
  const workers = Array.isArray(file.worker)
    ? file.worker.map((section, index) => role(section, top.at('worker', index)))
    : [role(file.worker, top.at('worker'))];
  return {
    agents: Object.fromEntries(agents),
    worker: workers[0] as AgentConfig,
    workers,
    reviewer: judge('reviewer', file.reviewer),
    planner: file.planner ? role(file.planner, top.at('planner')) : (workers.at(-1) as AgentConfig),
    acceptor: judge('acceptor', file.acceptor ?? file.reviewer),
  };
}

/** The workers that a spec chooses by name, or else those of relay.yaml. */
export function workersFor({ agents, workers }: Pick<Config, 'agents' | 'workers'>, names?: string[]): AgentConfig[] {
  const known = Object.keys(agents);
  const find = (name: string): AgentConfig => {
    if (known.includes(name)) return agents[name] as AgentConfig;
    throw new InputError(`The spec's worker, "${oneLine(name, 60)}", is not among the \`agents\` of relay.yaml.`, {
      fix:
        known.length > 0
          ? suggest(name, known)
          : 'Name it there, as in `agents: { strong: { agent: claude, model: opus } }`.',
    });
  };
  return names?.map(find) ?? workers;
}

/** Every agent that may run in this home. */
export function allAgents({ agents, worker, workers, reviewer, planner, acceptor }: Roles): AgentConfig[] {
  return [worker, ...workers, reviewer, planner, acceptor, ...Object.values(agents)].filter((one) => one !== 'none');
}

function applyAgent(section: AgentSection, place: Place, base: string, otherNames: string[]): AgentConfig {
  const agent = AGENT_NAMES.find((name) => name === section.agent);
  if (!agent) {
    const shown = JSON.stringify(oneLine(section.agent, 60));
    throw place.at('agent').problem(`cannot be ${shown}. ${suggest(section.agent, [...AGENT_NAMES, ...otherNames])}`);
  }
  const refuse = (keys: (keyof AgentSection)[], predicate: string): void => {
    const stray = keys.find((key) => section[key] !== undefined);
    if (stray) throw place.at(stray).problem(predicate);
  };
  const { model, bin, api, effort, instructions, settings } = section;
  const options = stated({
    model,
    bin: bin?.includes('/') ? hostPath(bin, base) : bin,
    baseUrl: section.base_url && readUrl(section.base_url, place.at('base_url')),
    apiKeyEnv: section.api_key_env,
    args: section.args?.map((arg, index) => readArgument(arg, place.at('args', index), index)),
    effort,
    instructions: instructions?.trim(),
    settings: settings && hostPath(settings, base),
  });
  if (agent !== 'command' && agent !== 'acp') {
    refuse(['run', 'api'], `is for a command or acp agent, not for ${agent}.`);
    return { agent, ...options, auth: section.auth ?? 'api-key' };
  }
  refuse(['auth'], `is for a vendor's own CLI, not for the ${agent} agent.`);
  if (!api) refuse(['base_url', 'api_key_env'], 'needs `api` beside it: anthropic, openai or google.');
  const run = section.run ?? (bin && shellQuote(basename(bin)));
  if (!run) throw place.at('run').problem(`is missing. The ${agent} agent needs a command.`);
  return { agent, run: readCommand(run, place.at('run')), ...(api && { api }), ...options };
}

function readArgument(text: string, place: Place, index: number): string {
  if (/^-[\w-]+\s/.test(text) || (index === 0 && /^\w+ -/.test(text)))
    throw place.problem('would be one argument, spaces and all. Give one an item, as in [--max-turns, 50].');
  return readCommand(text, place);
}
