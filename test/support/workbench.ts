import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { importOwnerCommit } from '../../src/git/base.js';
import { openRepository } from '../../src/git/repository.js';
import { TailSink } from '../../src/host/streams.js';
import type { SandboxConfig } from '../../src/model/config.js';
import type { Policy } from '../../src/model/formats.js';
import { openDriver } from '../../src/sandbox/drivers.js';
import type { Runner, SandboxDriver } from '../../src/sandbox/sandbox.js';
import type { Workbench } from '../../src/workspace/bench.js';
import { type Prepared, prepareBase } from '../../src/workspace/prepare.js';
import { openWorkspace } from '../../src/workspace/workspace.js';
import type { TestRepo } from './repo.js';
import { tempDir } from './temp.js';

const SANDBOX: SandboxConfig = {
  driver: 'bwrap',
  memoryBytes: 2 ** 31,
  cpus: 2,
  pids: 512,
  diskBytes: 2 ** 32,
  mounts: [],
  env: {},
  kubernetes: {},
};

const POLICY: Policy = {
  rules: 4,
  folder: '',
  setup_inputs: [],
  allow_hosts: [],
  suites: [],
  tests: [],
  locked: [],
  known_failing: [],
  flaky: [],
  flaky_reruns: 0,
  high_risk: [],
  generated: [],
  services: [],
};

const drivers: SandboxDriver[] = [];

afterAll(async () => {
  for (const driver of drivers.splice(0)) {
    await driver.reap(() => 'destroy');
    await driver.collectLayers(0);
    await driver.close();
  }
});

/** A workbench on a real driver, which counts how often setup runs. */
export class TestBench {
  setups = 0;

  constructor(
    readonly bench: Workbench,
    readonly repo: TestRepo,
  ) {}

  request(signal?: AbortSignal) {
    const log = () => {
      this.setups += 1;
      return new TailSink(1000);
    };
    return { id: randomUUID(), log, signal };
  }

  commit(rev = 'main'): Promise<string> {
    return importOwnerCommit(this.bench.repository, rev);
  }

  async prepare(rev = 'main'): Promise<Prepared> {
    return prepareBase(this.bench, { ...this.request(), base: await this.commit(rev) });
  }

  async open(prepared: Prepared, commit = prepared.base, signal = new AbortController().signal) {
    return openWorkspace(this.bench, prepared, { id: randomUUID(), commit, services: true, signal });
  }
}

export async function makeBench(repo: TestRepo, policy: Partial<Policy> = {}, sandbox: Partial<SandboxConfig> = {}) {
  const dir = tempDir();
  const place = { homeId: randomUUID(), stateDir: join(dir, 'sandboxes'), secluded: [dir, repo.dir] };
  const driver = await openDriver({ ...SANDBOX, ...sandbox }, place);
  drivers.push(driver);
  const repository = await openRepository({ repo: repo.dir, mirror: join(dir, 'mirror.git') });
  const bench = {
    driver,
    repository,
    policy: { ...POLICY, ...policy },
    main: 'main',
    holder: 'test',
    cacheDir: join(dir, 'cache'),
  };
  return new TestBench(bench, repo);
}

/** The same driver, as it is on a kernel with no overlay: it cannot say what was written. */
export function withoutOverlay(driver: SandboxDriver): SandboxDriver {
  const open: SandboxDriver['open'] = async (request) => {
    const sandbox = await driver.open(request);
    const run = sandbox.run.bind(sandbox);
    return Object.assign(sandbox, {
      run: (one) => run({ ...one, command: `unset RELAY_WRITTEN\n${one.command}` }),
    } as Partial<Runner>);
  };
  return new Proxy(driver, { get: (target, name) => (name === 'open' ? open : target[name].bind(target)) });
}

/** The output of a command that must succeed. */
export async function sh(runner: Runner, command: string): Promise<string> {
  const output = new TailSink(2 ** 20);
  const { exitCode } = await runner.run({ command: `set -e\n${command}`, stdout: output, stderr: output });
  if (exitCode !== 0) throw new Error(`${command}\nexited ${exitCode}: ${output.text()}`);
  return output.text().trim();
}
