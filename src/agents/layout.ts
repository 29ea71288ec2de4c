import { posix } from 'node:path';
import { shellQuote } from '../model/text.js';
import { INSIDE } from '../sandbox/sandbox.js';
import type { AgentSettings } from './settings/folder.js';
import type { AgentTask } from './task.js';
import type { Start } from './vendors/vendor.js';

/** /tmp is empty when a run starts, whereas HOME holds whatever the candidate's `setup` left there. */
const JUDGE_DIR = '/tmp/relay-judge';
/** An empty folder, in which a judge finds nothing of the candidate's to load. */
export const JUDGE_START = `${JUDGE_DIR}/start`;

const SETTINGS_INPUT = 'agent-settings';

interface Layout extends Pick<Start, 'files' | 'secretEnv'> {
  stateDir: string;
  judging: boolean;
  settings: AgentSettings | undefined;
  /** Where the owner's settings go. */
  settingsDir: string;
}

export function isJudge({ role }: Pick<AgentTask, 'role'>): boolean {
  return role === 'reviewer' || role === 'acceptor';
}

/** A worker's is in the workspace, so that its conversation outlasts the run. */
export function stateDirFor(name: string, judging: boolean): string {
  return judging ? `${JUDGE_DIR}/state` : `${INSIDE.home}/.relay-${name}`;
}

/** The shell that puts an agent's files in place before it starts, and the inputs that it reads them from. */
export function layOut(layout: Layout): { prelude: string; inputs: Record<string, string | Uint8Array> } {
  const { stateDir, judging, settingsDir } = layout;
  const owned = layout.settings?.files ?? [];
  const inputs: Record<string, string | Uint8Array> = Object.fromEntries(
    owned.map(({ path, content }) => [`${SETTINGS_INPUT}/${path}`, content]),
  );
  const asInput = (content: string): string => {
    const input = `agent-${Object.keys(inputs).length}`;
    inputs[input] = content;
    return `${INSIDE.input}/${input}`;
  };
  const files = Object.entries(layout.files ?? {}).map(([path, content]) => ({ path: `${stateDir}/${path}`, content }));
  const folders = [stateDir, settingsDir, ...files.map(({ path }) => posix.dirname(path))];
  const programs = owned.filter(({ executable }) => executable).map(({ path }) => `${settingsDir}/${path}\0`);
  const steps = [
    `mkdir -p ${[...new Set(folders)].map(shellQuote).join(' ')}`,
    ...(owned.length > 0 ? [`cp -R ${INSIDE.input}/${SETTINGS_INPUT}/. ${settingsDir}`] : []),
    ...(programs.length > 0 ? [`xargs -0 chmod +x <${asInput(programs.join(''))}`] : []),
    ...files.map(({ path, content }) => `cat ${asInput(content)} >${shellQuote(path)}`),
    ...Object.entries(layout.secretEnv ?? {}).map(([name, value]) => `export ${name}="$(cat ${asInput(value)})"`),
    ...(judging ? [`mkdir ${JUDGE_START}`, `cd ${JUDGE_START}`] : []),
  ];
  return { prelude: `${steps.join(' &&\n')} || exit\n`, inputs };
}
