import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { buildProgram } from '../../src/cli/program.js';
import { shellQuote } from '../../src/model/text.js';
import { commandAgent, makeOwner, type Owner, RELAY_BIN } from '../support/owner.js';
import { FIX_ADD } from '../support/repo.js';
import { startDaemon, until } from '../support/watch.js';

const ESCAPE = '\u001b';
/** Sets the title, clears the screen, and does so again with a C1 control. */
const STEERING = String.raw`\033]0;TITLE\007\033[2J\302\2332J`;
const WORKER = `printf 'before${STEERING}after\\n'; ${FIX_ADD}
printf '%s' '{"status":"done","summary":"said\\u001b[2J\\u009b2J"}' >"$RELAY_OUTPUT"`;

let owner: Owner;
let ran: { exitCode: number; stdout: string; stderr: string };

/** What a command shows on a pseudo-terminal. */
async function onTerminal(args: string[], env = {}): Promise<string> {
  return (await owner.onTerminal(args, { env: { ...owner.env, TERM: 'xterm', ...env }, stdin: 'ignore' })).stdout;
}

beforeAll(async () => {
  owner = await makeOwner({ worker: commandAgent(WORKER) });
  ran = await owner.try('run', owner.drop(), '--key', owner.key);
});

test('run approves, runs and follows a spec with no daemon, in plain text for a pipe', () => {
  expect(ran).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('fix-add is passed: relay/fix-add') });
  expect(ran.stderr).toMatch(/Attempt 1\n.*work-1.*grade-1 .*passed.*deliver/s);
  expect(ran.stdout + ran.stderr).not.toContain(ESCAPE);
});

test('run follows a daemon, and status --watch shows the change', async () => {
  const daemon = startDaemon(owner);
  const watching = owner.try('status', '--watch');
  onTestFinished(() => void watching.kill());
  let shown = '';
  watching.stdout.on('data', (chunk) => (shown += chunk));
  await until(() => shown.includes('The daemon is running'));
  expect(await owner.relay('run', owner.drop({ id: 'again' }), '--key', owner.key)).toContain('again is passed');
  await until(() => /again +passed/.test(shown));
  daemon.process.kill();
  expect((await daemon.process).stderr).toContain('"spec":"again"');
});

test("an agent's output sends no control sequence to a terminal", async () => {
  expect(owner.evidence('fix-add/1/round-1/transcript.log')).toContain(`${ESCAPE}[2J`);
  for (const args of [['logs'], ['logs', '--json'], ['show'], ['show', '--json']]) {
    const shown = await onTerminal([...args, 'fix-add'], { NO_COLOR: '1' });
    expect(shown).toMatch(/before.*after|said/);
    expect([...shown].filter((char) => `${ESCAPE}\u009b\u0007`.includes(char))).toEqual([]);
  }
});

test('a terminal gets colour, unless NO_COLOR is set', async () => {
  expect(await onTerminal(['status'])).toContain(`${ESCAPE}[32mpassed`);
  expect(await onTerminal(['status'], { NO_COLOR: '1' })).not.toContain(ESCAPE);
});

test.each([
  [['show', 'absent'], 2, 'relay status'],
  [['check', 'absent.yaml'], 2, 'relay new'],
  [['status', '--home', '/absent'], 2, 'relay init'],
  [['stats'], 2, 'Did you mean status'],
  [['retry', 'fix-add'], 1, 'relay show fix-add'],
])('relay %j says what to do next, with no stack trace', async (args, exitCode, next) => {
  const failed = await owner.try(...args);
  expect(failed).toMatchObject({ exitCode, stdout: '', stderr: expect.stringContaining(next) });
  expect(failed.stderr).not.toMatch(/^\s+at /m);
});

test("every command's help has an example", () => {
  const leaves = (command) => (command.commands.length > 0 ? command.commands.flatMap(leaves) : [command]);
  const commands = leaves(buildProgram()).filter((command) => command.name() !== 'complete-words');
  expect(commands.length).toBeGreaterThan(30);
  for (const command of commands) {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    expect(help).toMatch(new RegExp(`Examples:\\n.*relay .*${command.name()}`));
  }
});

test('bash completes commands, flags and spec ids', async () => {
  const relay = join(owner.dir, 'relay');
  writeFileSync(relay, `#!/bin/sh\nexec ${shellQuote(process.execPath)} ${shellQuote(RELAY_BIN)} "$@"\n`);
  chmodSync(relay, 0o755);
  const script = `eval "$(relay completion bash)"
offer() { COMP_WORDS=(relay "$@") COMP_CWORD=$#; _relay; echo "\${COMPREPLY[*]}"; }
offer rep; offer thread wa; offer status --wa; offer show fi`;
  const env = { ...owner.env, PATH: `${owner.dir}:${owner.env.PATH}` };
  const { stdout } = await execa('bash', ['--norc', '-c', script], { env, extendEnv: false, stdin: 'ignore' });
  expect(stdout.split('\n')).toEqual(['replay', 'wait', '--watch', 'fix-add']);
});
