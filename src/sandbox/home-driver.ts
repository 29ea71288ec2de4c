import { statSync } from 'node:fs';
import type { Home } from '../config/home.js';
import type { Config } from '../model/config.js';
import { sha256 } from '../model/digest.js';
import { Holders } from '../store/holders.js';
import { openDriver } from './drivers.js';
import type { SandboxDriver } from './sandbox.js';

/** The driver of a home's sandboxes. This process becomes a holder first, or a daemon would reap what it opens. */
export function openHomeDriver(home: Home, config: Config): Promise<SandboxDriver> {
  new Holders(home.database).register();
  const secluded = [home.dir, config.repo];
  return openDriver(config.sandbox, { homeId: homeLabel(home), stateDir: home.sandboxes, secluded });
}

/** Marks a home's containers and pods. A copy has the same id and may use the same engine, so it must get another label. */
export function homeLabel(home: Home): string {
  const { ino, birthtimeNs } = statSync(home.identity, { bigint: true });
  return `${home.id}-${sha256(`${home.dir} ${ino} ${birthtimeNs}`).slice(0, 12)}`;
}
