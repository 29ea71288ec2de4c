import { MODEL_URL } from '../gateway/inside.js';
import type { CustomAgentConfig } from '../model/config.js';
import { stated } from '../model/stated.js';
import { shellQuote } from '../model/text.js';
import { INSIDE } from '../sandbox/sandbox.js';
import { layOut, stateDirFor } from './layout.js';
import type { Process } from './supervise.js';
import type { Equipment } from './task.js';
import { PLACEHOLDER_KEY } from './vendors/vendor.js';

export const JUDGE_NOTE = `\nYour HOME is an empty folder. Run the project's own commands with HOME=${INSIDE.home}.\n`;

export function commandLineOf({ run, args = [] }: CustomAgentConfig): string {
  return args.length > 0 ? [run.trimEnd(), ...args.map(shellQuote)].join(' ') : run;
}

/** The owner's own command, with the gateway in the variables where its API's libraries look. */
export function customProcess(
  agent: CustomAgentConfig,
  { model, stop, settings }: Equipment,
  judging: boolean,
): Process {
  const stateDir = stateDirFor(agent.agent, judging);
  const settingsDir = `${stateDir}/settings`;
  const needsFolders = judging || agent.agent === 'acp' || settings !== undefined;
  const { prelude = '', inputs } = needsFolders ? layOut({ stateDir, judging, settings, settingsDir }) : {};
  const route = model && {
    ...Object.fromEntries([...model.api.urlVariables, 'RELAY_MODEL_URL'].map((name) => [name, MODEL_URL])),
    [model.api.keyVariable]: PLACEHOLDER_KEY,
    [model.api.modelVariable]: agent.model,
  };
  const env = stated({
    ...route,
    RELAY_MODEL: agent.model,
    RELAY_EFFORT: agent.effort,
    RELAY_SETTINGS: needsFolders ? settingsDir : undefined,
    // Relay cannot know which files in HOME such an agent loads.
    HOME: judging ? stateDir : undefined,
  }) as Record<string, string>;
  return { command: prelude + commandLineOf(agent), env, inputs, model, stop };
}
