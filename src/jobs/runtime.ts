import { type Logger, pino } from 'pino';
import type { Home } from '../config/home.js';
import { loadConfig } from '../config/load.js';
import { awaitsTeamPolicy } from '../config/team-policy.js';
import { openRepository, type Repository } from '../git/repository.js';
import { ownIdentity } from '../host/process-identity.js';
import type { Config } from '../model/config.js';
import { Refusal } from '../model/errors.js';
import { openHomeDriver } from '../sandbox/home-driver.js';
import type { SandboxDriver } from '../sandbox/sandbox.js';
import { openStore, type Store } from '../store/store.js';
import type { Workbench } from '../workspace/bench.js';

/** What any Relay process needs to run jobs. */
export interface Runtime {
  home: Home;
  config: Config;
  /** When `config` was read. */
  configuredAt: number;
  store: Store;
  driver: SandboxDriver;
  repository: Repository;
  /** This process, as leases and sandbox labels name it. */
  holder: string;
  log: Logger;
}

export async function openRuntime(home: Home, log: Logger = pino({ enabled: false })): Promise<Runtime> {
  const config = await loadConfig(home);
  const equipment = await equip(home, config);
  return {
    home,
    config,
    configuredAt: Date.now(),
    store: openStore(home.database),
    ...equipment,
    holder: ownIdentity(),
    log,
  };
}

/** The parts of a runtime that follow from relay.yaml. */
export async function equip(home: Home, config: Config): Promise<Pick<Runtime, 'driver' | 'repository'>> {
  const [driver, repository] = await Promise.all([
    openHomeDriver(home, config),
    openRepository({ repo: config.repo, mirror: home.mirror }),
  ]);
  return { driver, repository };
}

export async function withRuntime<T>(home: Home, work: (runtime: Runtime) => Promise<T>): Promise<T> {
  const runtime = await openRuntime(home);
  try {
    return await work(runtime);
  } finally {
    await runtime.driver.close();
    runtime.store.close();
  }
}

export function benchOf({ driver, repository, config, holder, home }: Runtime): Workbench {
  if (awaitsTeamPolicy(config))
    throw new Refusal(`No version of ${config.teamPolicy?.file} is signed.`, { fix: 'Run `relay approve --policy`.' });
  return { driver, repository, policy: config.policy, main: config.main, holder, cacheDir: home.cache };
}
