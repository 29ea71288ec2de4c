import { readFile } from 'node:fs/promises';
import { PassThrough } from 'node:stream';
import { latestWork } from '../../attempt/latest-work.js';
import { withAttemptTree } from '../../attempt/reopen.js';
import { findHome } from '../../config/home.js';
import { packagePath } from '../../host/package.js';
import { withRuntime } from '../../jobs/runtime.js';
import { shellQuote } from '../../model/text.js';
import type { RunRequest, RunResult } from '../../sandbox/sandbox.js';
import { INSIDE } from '../../sandbox/sandbox.js';
import type { Workspace } from '../../workspace/workspace.js';
import { knownAttempt, parseAttemptName } from '../audit/target.js';
import type { CommonOptions } from '../command.js';
import { note } from '../output.js';
import { onSignals } from '../signals.js';
import { knownSpec } from '../work/current.js';

const SHELL = 'if command -v bash >/dev/null; then exec bash; else exec sh; fi';
const NO_PERL = "command -v perl >/dev/null || { echo 'relay: a terminal needs perl in the image.' >&2; exit 127; }";

export async function shell(
  target: string,
  words: string[],
  options: CommonOptions & { hidden?: boolean },
): Promise<void> {
  await withRuntime(findHome(options.home), async (runtime) => {
    const name = parseAttemptName(target);
    const { spec: id, attempt: last } = knownAttempt(runtime.store, name);
    const attempt = name.attempt ?? (await latestWork(runtime, knownSpec(runtime.store, id)))?.attempt ?? last;
    // One word is a line for the shell, as with ssh. Several are a program and its arguments.
    const command = words.length > 1 ? words.map(shellQuote).join(' ') : (words[0] ?? SHELL);
    const { first: signal } = onSignals();
    const request = { id, attempt, hidden: options.hidden === true, signal, tell: note };

    const { exitCode, stopped } = await withAttemptTree(runtime, request, async (workspace) => {
      if (words.length === 0 && process.stdin.isTTY)
        note(`This is ${id}/${attempt}, with no network. Nothing that you do here is kept.`);
      const env = { CI: 'true', RELAY_RERUN: '0', RELAY_REPORT: `${INSIDE.output}/report` };
      const run = { command, env, stdout: process.stdout, stderr: process.stderr, signal };
      try {
        return await (process.stdin.isTTY
          ? onTerminal(workspace, run)
          : workspace.run({ ...run, stdin: process.stdin.pipe(new PassThrough()) }));
      } finally {
        process.stdin.destroy();
      }
    });
    if (stopped && stopped !== 'aborted') note(`It was stopped at the sandbox's ${stopped} limit.`);
    process.exitCode = exitCode;
  });
}

/** The sandbox makes a terminal of its own, and is sent the keys and each change of size. */
async function onTerminal(workspace: Workspace, run: RunRequest): Promise<RunResult> {
  const { stdin, stdout, stderr } = process;
  const screen = stdout.isTTY ? stdout : stderr;
  const size = (): string => `${screen.rows || 24} ${screen.columns || 80}`;
  const frames = new PassThrough();
  const send = (kind: 'k' | 's', body: Buffer): void => {
    const header = Buffer.from(`${kind}0000`);
    header.writeUInt32BE(body.length, 1);
    frames.write(Buffer.concat([header, body]));
  };
  stdin.setRawMode(true);
  stdin.on('data', (keys: Buffer) => send('k', keys)).on('end', () => frames.end());
  screen.on('resize', () => send('s', Buffer.from(size())));
  try {
    return await workspace.run({
      ...run,
      command: `${NO_PERL}\nexec perl ${INSIDE.input}/terminal.pl ${size()} ${shellQuote(run.command)}`,
      env: { ...run.env, TERM: process.env.TERM ?? 'xterm' },
      inputs: { 'terminal.pl': await readFile(packagePath('sandbox/workspace/terminal.pl')) },
      stdin: frames,
    });
  } finally {
    stdin.setRawMode(false);
  }
}
