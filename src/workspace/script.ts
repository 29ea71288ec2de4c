import { readFileSync } from 'node:fs';
import type { Repository } from '../git/repository.js';
import { packagePath } from '../host/package.js';
import { TailSink } from '../host/streams.js';
import { EnvironmentError } from '../model/errors.js';
import { oneLine, shellQuote } from '../model/text.js';
import { INSIDE, type Runner, type RunRequest, type RunResult } from '../sandbox/sandbox.js';

export const MAX_LISTING_BYTES = 256 * 2 ** 20;

/** Where one of Relay's own scripts runs. */
export interface ScriptPlace {
  runner: Runner;
  repository: Repository;
  /** Whether to do as a clone does about line ends and git's identity. Attempts under the first rules did not. */
  asClone: boolean;
  /** Ends the script. What ran before it can make it wait for ever, as with a named pipe. */
  signal: AbortSignal | undefined;
}

export interface Script extends Pick<RunRequest, 'inputs' | 'stdin' | 'stdout'> {
  /** A file in sandbox/workspace/. Its first lines say what it takes and prints. */
  name: 'capture.sh' | 'checkout.sh' | 'drift.sh' | 'exclude.sh' | 'undo-setup.sh' | 'clear-setup.sh';
  args: string[];
}

const texts = new Map<string, string>();

/**
 * A script as one command, with the files that it sources put in their place. So it needs no mount under any driver, and
 * nothing in a sandbox can replace it.
 */
export function scriptCommand(name: string, args: string[]): string {
  const read = (file: string): string => readFileSync(packagePath('sandbox/workspace', file), 'utf8');
  const text = texts.get(name) ?? read(name).replace(/^\. \.\/(\S+)$/gm, (_, sourced) => read(sourced));
  texts.set(name, text);
  return `set -- ${args.map(shellQuote).join(' ')}\n${text}`;
}

export class ScriptFailure extends EnvironmentError {
  constructor(
    purpose: string,
    readonly result: RunResult,
    stderr: string,
  ) {
    const cause = result.stopped ? `it reached the sandbox's ${result.stopped} limit` : oneLine(stderr, 600);
    super(`Relay could not ${purpose}: ${cause || `exit status ${result.exitCode}`}`, { fix: 'Run `relay doctor`.' });
  }
}

/** Runs one of Relay's own scripts in the repo folder, and gives what it printed unless `stdout` takes that. */
export async function runScript(
  { runner, repository, asClone, signal }: ScriptPlace,
  purpose: string,
  { name, args, ...streams }: Script,
): Promise<Buffer> {
  const [stdout, stderr] = [new TailSink(MAX_LISTING_BYTES), new TailSink(2000)];
  const env = {
    RELAY_WORKSPACE: INSIDE.workspace,
    RELAY_REPO: INSIDE.repo,
    RELAY_INPUT: INSIDE.input,
    RELAY_OBJECT_FORMAT: repository.objectFormat,
    RELAY_LINE_ENDS: asClone ? 'yes' : '',
  };
  const result = await runner.run({ stdout, ...streams, command: scriptCommand(name, args), env, stderr, signal });
  signal?.throwIfAborted();
  if (stdout.overflowed) result.stopped ??= 'outputs';
  if (result.exitCode !== 0 || result.stopped) throw new ScriptFailure(purpose, result, stderr.text());
  return stdout.bytes();
}

/** A script's output, as lists of raw paths. Each path ends with a NUL, and each list with one more. */
export function readSections(output: Buffer): string[][] {
  const sections: string[][] = [[]];
  for (const record of output.toString('latin1').split('\0')) {
    if (record) sections.at(-1)?.push(record.replace(/^\.\//, ''));
    else sections.push([]);
  }
  return sections;
}

export function nulSeparated(records: readonly string[]): Buffer {
  return Buffer.from(records.map((record) => `${record}\0`).join(''), 'latin1');
}
