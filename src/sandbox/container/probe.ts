import { randomUUID } from 'node:crypto';
import { TailSink } from '../../host/streams.js';
import type { SandboxConfig } from '../../model/config.js';
import type { Diagnosis } from '../../model/diagnosis.js';
import { EnvironmentError, messageOf, RelayError } from '../../model/errors.js';
import type { SandboxFacts, SandboxLimit } from '../../model/formats.js';
import { oneLine } from '../../model/text.js';
import type { Runner } from '../sandbox.js';
import { SANDBOX_UID } from './identity.js';

export function probeId(): string {
  return `probe-${randomUUID()}`;
}

export function isProbe(id: string): boolean {
  return id.startsWith('probe-');
}

/** Standard output of one of Relay's own commands, which must succeed. */
export async function outputOf(runner: Runner, command: string, what: string, fix?: string): Promise<string> {
  const [stdout, stderr] = [new TailSink(4096), new TailSink(4096)];
  const { exitCode } = await runner.run({ command, stdout, stderr });
  if (exitCode !== 0) throw new EnvironmentError(`${what}: ${oneLine(stderr.text(), 500)}`, { fix });
  return stdout.text().trim();
}

export async function checkImage(runner: Runner, image: string): Promise<void> {
  await outputOf(runner, 'git --version', `git does not run in ${image}`, 'Use an image that has sh and git.');
}

type Found = Pick<SandboxFacts, 'driver' | 'toolchain' | 'copy_on_write'>;
export type Enforcement = Record<SandboxLimit['name'], SandboxLimit['enforcement']>;

export function containerFacts(config: SandboxConfig, found: Found, enforcement: Enforcement): SandboxFacts {
  const values = { memory: config.memoryBytes, cpus: config.cpus, pids: config.pids, disk: config.diskBytes };
  const names = Object.keys(values) as SandboxLimit['name'][];
  return {
    ...found,
    uid: SANDBOX_UID,
    limits: names.map((name) => ({ name, value: values[name], enforcement: enforcement[name] })),
    env: Object.keys(config.env).sort(),
    mounts: config.mounts,
  };
}

export async function diagnoseWith(probe: () => Promise<SandboxFacts>): Promise<Diagnosis[]> {
  try {
    const { driver, toolchain, uid, limits } = await probe();
    const weak = limits.filter(({ enforcement }) => enforcement !== 'kernel');
    return [
      { topic: 'sandbox', level: 'ok', message: `${driver} runs ${toolchain.image} as UID ${uid}.` },
      ...weak.map(({ name, enforcement }): Diagnosis => {
        const instead = enforcement === 'polled' ? 'Relay polls it and stops a run that is over' : 'nothing does';
        const message = `The kernel does not enforce the ${name} limit: ${instead}.`;
        return { topic: 'sandbox', level: 'warning', message };
      }),
    ];
  } catch (error) {
    const fix = error instanceof RelayError ? error.fix : undefined;
    return [{ topic: 'sandbox', level: 'problem', message: messageOf(error), fix }];
  }
}
