import { randomBytes, randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { afterEach } from 'vitest';
import { TailSink } from '../../src/host/streams.js';
import type { SandboxConfig } from '../../src/model/config.js';
import type { DriverPlace, OpenRequest, RunRequest, Sandbox, SandboxDriver } from '../../src/sandbox/sandbox.js';
import { tempDir } from '../support/temp.js';

export const MB = 2 ** 20;

/** `config.driver` is bwrap and there is no image: a caller puts its own in their place. */
export type OpenDriver = (config: SandboxConfig, place: DriverPlace) => Promise<SandboxDriver>;

const CONFIG: SandboxConfig = {
  driver: 'bwrap',
  memoryBytes: 512 * MB,
  cpus: 1,
  pids: 256,
  diskBytes: 512 * MB,
  mounts: [],
  env: {},
  kubernetes: {},
};

export function newKey(): string {
  return randomBytes(32).toString('hex');
}

/** One home's driver. */
export class Rig {
  constructor(
    readonly driver: SandboxDriver,
    readonly place: DriverPlace,
    /** The same home's driver, as another process would open it. */
    readonly reopen: () => Promise<SandboxDriver>,
  ) {}

  open(request: Partial<OpenRequest> = {}): Promise<Sandbox> {
    return this.driver.open({ id: randomUUID(), holder: 'test', ...request });
  }

  async layer(command: string, request: Partial<OpenRequest> = {}, key = newKey()) {
    const sandbox = await this.open(request);
    await sh(sandbox, command);
    return sandbox.freeze(key);
  }

  async dispose(): Promise<void> {
    await this.driver.reap(() => 'destroy');
    await this.driver.collectLayers(0);
    await this.driver.close();
  }
}

export async function makeRig(open: OpenDriver, config: Partial<SandboxConfig> = {}, secluded: string[] = []) {
  const home = tempDir();
  const place = { homeId: randomUUID(), stateDir: join(home, 'sandboxes'), secluded: [home, ...secluded] };
  const reopen = () => open({ ...CONFIG, ...config }, place);
  return new Rig(await reopen(), place, reopen);
}

/** Makes rigs that last for one test. */
export function rigsFor(open: OpenDriver) {
  const rigs: Rig[] = [];
  afterEach(async () => {
    for (const rig of rigs.splice(0)) await rig.dispose();
  });
  return async (config: Partial<SandboxConfig> = {}, secluded: string[] = []) => {
    const rig = await makeRig(open, config, secluded);
    rigs.push(rig);
    return rig;
  };
}

export async function capture(sandbox: Sandbox, command: string, request: Partial<RunRequest> = {}) {
  const [stdout, stderr] = [new TailSink(MB), new TailSink(MB)];
  const result = await sandbox.run({ command, stdout, stderr, ...request });
  return { ...result, stdout: stdout.text(), stderr: stderr.text() };
}

/** The output of a command that must succeed. */
export async function sh(sandbox: Sandbox, command: string, request: Partial<RunRequest> = {}): Promise<string> {
  const { exitCode, stopped, stdout, stderr } = await capture(sandbox, `set -e\n${command}`, request);
  if (exitCode !== 0 || stopped) throw new Error(`${command}\nended with ${stopped ?? exitCode}: ${stdout}${stderr}`);
  return stdout.trim();
}

/** Resolves once the command has printed something, with the run still going. */
export async function begin(sandbox: Sandbox, command: string, request: Partial<RunRequest> = {}) {
  const abort = new AbortController();
  let heard: () => void;
  const printed = new Promise<void>((resolve) => {
    heard = resolve;
  });
  const stdout = new Writable({
    write(_chunk, _encoding, done) {
      heard();
      done();
    },
  });
  const result = sandbox.run({ command, stdout, signal: abort.signal, ...request });
  await Promise.race([printed, result.then((early) => Promise.reject(new Error(`ended: ${JSON.stringify(early)}`)))]);
  return { result, abort: () => abort.abort() };
}

/** A `sleep` that no other process on the host resembles. `marker` is in its command line, and not in `command`. */
export function markedSleep() {
  const digits = String(randomBytes(4).readUInt32BE());
  return { command: `sleep 86400.""${digits}`, marker: `86400.${digits}` };
}
