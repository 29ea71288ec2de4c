import { posix } from 'node:path';
import { Writable } from 'node:stream';
import { openGateway } from '../gateway/gateway.js';
import { textPath } from '../git/tree.js';
import { TailSink } from '../host/streams.js';
import { EnvironmentError } from '../model/errors.js';
import type { HostContact, Policy } from '../model/formats.js';
import { listed, oneLine, printable } from '../model/text.js';
import { INSIDE, type RunResult } from '../sandbox/sandbox.js';
import { StallWatch } from '../sandbox/stall.js';
import { type Checkout, findDrift } from './drift.js';
import { readSections, runScript, ScriptFailure } from './script.js';

export interface SetupResult {
  /** What setup added to the repository's folder. A folder that is all setup's ends with a slash. */
  outputs: string[];
  hosts: HostContact[];
}

/** npm waits for ever once a proxy has refused more tunnels than it has sockets. */
const QUIET_AFTER_REFUSAL_MS = 20_000;

/** The command failed, or left the workspace unusable; the sandbox itself worked. */
export class SetupFailure extends EnvironmentError {}

/** Runs `policy.setup` on a finished checkout, then puts back what it changed of the commit's own files. */
export async function runSetup(
  checkout: Checkout,
  policy: Policy & { setup: string },
  log: Writable,
): Promise<SetupResult> {
  const { signal } = checkout;
  const tail = new TailSink(1500);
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
      command: gateway.prelude + policy.setup,
      cwd: posix.resolve(INSIDE.repo, policy.folder),
      env: gateway.env,
      inputs: gateway.inputs,
      gateway: (connection) => gateway.accept(connection),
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
  const hosts = gateway.hosts();
  if (result.exitCode !== 0 || result.stopped) throw failure(policy.setup, result, tail.text(), hosts);
  try {
    return { outputs: await tidy(checkout), hosts };
  } catch (error) {
    throw error instanceof ScriptFailure ? new SetupFailure(error.message, { fix: 'Correct `policy.setup`.' }) : error;
  }
}

function failure(command: string, { exitCode, stopped }: RunResult, output: string, hosts: HostContact[]): Error {
  const limit = stopped === 'aborted' ? 'hung after a host was refused' : `reached the sandbox's ${stopped} limit`;
  const ending = stopped ? limit : `exited with status ${exitCode}`;
  const refusals = hosts.flatMap(({ refusal }) => refusal ?? []).slice(0, 5);
  const message = `Setup (${oneLine(command, 80)}) ${ending}.\n${printable(output).trim()}`.trim();
  const fix = stopped ? `Raise \`sandbox.${stopped}\` in relay.yaml.` : 'Correct `policy.setup`, or what it installs.';
  return new SetupFailure(message, { fix: refusals.join(' ') || fix });
}

/** Hooks and settings that setup gave the git directory go. Its outputs are excluded, so `git add -A` passes them by. */
async function tidy(checkout: Checkout): Promise<string[]> {
  const [untracked = []] = readSections(
    await runScript(checkout, 'tidy up after setup', { name: 'undo-setup.sh', args: [checkout.commit] }),
  );
  const outputs = untracked.map(textPath);
  const drifted = await findDrift(checkout, {
    name: 'exclude.sh',
    args: [],
    inputs: { exclude: outputs.map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&').replace(/\n/g, '?')}\n`).join('') },
  });
  if (drifted.length === 0) return outputs;
  throw new SetupFailure(`Setup changed ${printable(listed(drifted.map(textPath)))} in a way that git cannot undo.`, {
    fix: 'Make `policy.setup` leave tracked files alone.',
  });
}
