import { posix } from 'node:path';
import { Writable } from 'node:stream';
import { openGateway } from '../gateway/gateway.js';
import { textPath } from '../git/tree.js';
import { TailSink } from '../host/streams.js';
import { EnvironmentError } from '../model/errors.js';
import type { Derivation, HostContact, Policy } from '../model/formats.js';
import { listed, oneLine, printable } from '../model/text.js';
import { causeIn } from '../runners/causes.js';
import { TOOLS_ON_PATH } from '../runners/tools.js';
import { INSIDE, type RunResult } from '../sandbox/sandbox.js';
import { StallWatch } from '../sandbox/stall.js';
import { readsOf } from './derivation.js';
import { type Checkout, findDrift } from './drift.js';
import { refsInput } from './refs.js';
import { readSections, runScript, type Script, ScriptFailure, scriptCommand } from './script.js';

export interface SetupResult {
  /** What setup added to the repository's folder. A folder that is all setup's ends with a slash. */
  outputs: string[];
  hosts: HostContact[];
}

interface SetupRun extends SetupResult {
  /** Present where setup made something of the project's own files. */
  derived?: Pick<Derivation, 'reads'>;
  /** Whether an offline run made again all that it found. */
  remadeAll: boolean;
}

/** npm waits for ever once a proxy has refused more tunnels than it has sockets. */
const QUIET_AFTER_REFUSAL_MS = 20_000;

/** The command failed, or left the workspace unusable; the sandbox itself worked. */
export class SetupFailure extends EnvironmentError {
  /** What it asked the gateway for. */
  hosts: HostContact[] = [];
}

/**
 * Runs `policy.setup` on a finished checkout, then puts back what it changed of the commit's own files. `offline` is
 * for a checkout where it has run before: the packages stay, and all else that it made goes first.
 */
export async function runSetup(checkout: Checkout, policy: Policy, log: Writable, offline = false): Promise<SetupRun> {
  const setup = policy.setup as string;
  const watched = policy.rules && policy.setup_derives !== false;
  try {
    if (offline) await runScript(checkout, 'remove what setup made', { name: 'clear-setup.sh', args: [] });
    let command = offline ? scriptCommand('offline-setup.sh', [setup]) : setup;
    if (watched) command = scriptCommand('watch-setup.sh', [INSIDE.repo, command]);
    const { result, output, hosts } = await runCommand(checkout, policy, command, log, offline);
    if (result.exitCode !== 0 || result.stopped) throw failure(setup, result, output, hosts, offline);
    const { seen, missing, outputs } = await tidy(checkout);
    const derived = watched ? readsOf(policy, seen, outputs) : undefined;
    const venvs = outputs.filter((path) => /(^|\/)\.?venv\/$/.test(path)).map((path) => `${INSIDE.repo}/${path}`);
    if (derived && !offline && venvs.length > 0)
      await runCommand(checkout, policy, scriptCommand('keep-wheels.sh', venvs), log, false);
    return { outputs, hosts, derived, remadeAll: missing.length === 0 };
  } catch (error) {
    throw error instanceof ScriptFailure ? new SetupFailure(error.message, { fix: 'Correct `policy.setup`.' }) : error;
  }
}

/** Offline it has the same settings, since package managers key their caches by registry, but no way out. */
async function runCommand(
  checkout: Checkout,
  policy: Policy,
  command: string,
  log: Writable,
  offline: boolean,
): Promise<{ result: RunResult; output: string; hosts: HostContact[] }> {
  const { signal } = checkout;
  const tail = new TailSink(64 * 1024);
  const stuck = new AbortController();
  const watch = new StallWatch(checkout.runner, QUIET_AFTER_REFUSAL_MS, () =>
    gateway.hosts().some(({ refusal }) => refusal) ? stuck.abort() : watch.start(),
  );
  const output = new Writable({
    write(chunk: Buffer, _encoding, done): void {
      watch.sign();
      tail.write(chunk);
      log.write(chunk, done);
    },
  });
  const gateway = await openGateway({ allowHosts: policy.allow_hosts, onTraffic: watch.sign });
  watch.start();
  const result = await checkout.runner
    .run({
      command: TOOLS_ON_PATH + gateway.prelude + command,
      cwd: posix.resolve(INSIDE.repo, policy.folder),
      env: gateway.env,
      inputs: gateway.inputs,
      gateway: offline ? undefined : (connection) => gateway.accept(connection),
      stdout: output,
      stderr: output,
      signal: AbortSignal.any([stuck.signal, ...(signal ? [signal] : [])]),
    })
    .finally(() => {
      watch.stop();
      return gateway.close();
    });
  await new Promise((resolve) => output.end(resolve));
  signal?.throwIfAborted();
  return { result, output: tail.text(), hosts: gateway.hosts() };
}

function failure(
  command: string,
  { exitCode, stopped }: RunResult,
  output: string,
  hosts: HostContact[],
  offline: boolean,
): Error {
  const limit = stopped === 'aborted' ? 'hung after a host was refused' : `reached the sandbox's ${stopped} limit`;
  const ending = stopped ? limit : `exited with status ${exitCode}`;
  const refusals = hosts.flatMap(({ refusal }) => refusal ?? []).slice(0, 5);
  const name = command.trim().includes('\n') ? 'Setup' : `Setup (${oneLine(command, 80)})`;
  const message =
    `${causeIn(output)?.message ?? ''} ${name} ${ending}.\n${printable(output.slice(-1500)).trim()}`.trim();
  const advice = offline
    ? 'It ran offline, because a file that it reads has changed. A file that names what to install belongs in `policy.setup_inputs`.'
    : 'Correct `policy.install` or `policy.setup`, or what it installs.';
  const fix = stopped ? `Raise \`sandbox.${stopped}\` in relay.yaml.` : advice;
  return Object.assign(new SetupFailure(message, { fix: refusals.join(' ') || fix }), { hosts });
}

/** Hooks and settings that setup gave the git directory go. Its outputs are excluded, so `git add -A` passes them by. */
async function tidy(checkout: Checkout): Promise<Record<'seen' | 'missing' | 'outputs', string[]>> {
  const script: Script = { name: 'undo-setup.sh', args: [checkout.commit], inputs: refsInput(checkout.refs) };
  const sections = readSections(await runScript(checkout, 'tidy up after setup', script));
  const [seen = [], missing = [], outputs = []] = sections.map((paths) => paths.map(textPath));
  const drifted = await findDrift(checkout, {
    name: 'exclude.sh',
    args: [],
    inputs: { exclude: outputs.map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&').replace(/\n/g, '?')}\n`).join('') },
  });
  if (drifted.length === 0) return { seen, missing, outputs };
  throw new SetupFailure(`Setup changed ${printable(listed(drifted.map(textPath)))} in a way that git cannot undo.`, {
    fix: 'Make `policy.setup` leave tracked files alone.',
  });
}
