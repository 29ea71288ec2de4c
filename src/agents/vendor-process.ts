import { posix } from 'node:path';
import { shellQuote } from '../model/text.js';
import { INSIDE } from '../sandbox/sandbox.js';
import type { Process } from './supervise.js';
import type { Invocation, Start } from './vendors/vendor.js';

/** /tmp is empty when a run starts, whereas HOME holds whatever the candidate's `setup` left there. */
const JUDGE_DIR = '/tmp/relay-judge';

/** A worker's is in the workspace, so that its conversation outlasts the run. */
export function stateDirFor(name: string, judging: boolean): string {
  return judging ? `${JUDGE_DIR}/state` : `${INSIDE.home}/.relay-${name}`;
}

/** The shell script that lays out a CLI's settings and starts it. */
export function vendorProcess(name: string, { stateDir, judging }: Invocation, start: Start): Process {
  const inputs: Record<string, string> = {};
  const asInput = (content: string): string => {
    const input = `agent-${Object.keys(inputs).length}`;
    inputs[input] = content;
    return `${INSIDE.input}/${input}`;
  };
  const files = Object.entries(start.files ?? {}).map(([path, content]) => ({ path: `${stateDir}/${path}`, content }));
  const folders = [stateDir, ...files.map(({ path }) => posix.dirname(path))];
  const steps = [
    `mkdir -p ${folders.map(shellQuote).join(' ')}`,
    ...files.map(({ path, content }) => `cat ${asInput(content)} >${shellQuote(path)}`),
    ...Object.entries(start.secretEnv ?? {}).map(
      ([variable, value]) => `export ${variable}="$(cat ${asInput(value)})"`,
    ),
    ...(judging ? [`mkdir ${JUDGE_DIR}/start`, `cd ${JUDGE_DIR}/start`] : []),
    `exec ${INSIDE.programs}/${name} ${start.args.map(shellQuote).join(' ')}`,
  ];
  return { command: steps.join(' &&\n'), env: start.env, inputs };
}
