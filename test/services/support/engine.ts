import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import Docker from 'dockerode';
import { execa } from 'execa';
import { openHome } from '../../../src/config/home.js';
import { homeLabel } from '../../../src/sandbox/home-driver.js';
import type { Owner } from '../../support/owner.js';
import { exported } from './environment.js';
import { asRoot } from './root.js';

const SCRIPT = join(import.meta.dirname, '../../../scripts/lib/engine');

export function dockerAt(host = exported('DOCKER_HOST', 'docker')): Docker {
  return new Docker({ socketPath: host.replace('unix://', '') });
}

/** What the engine holds for this owner's home. */
export async function holdingsOf(owner: Owner) {
  const docker = dockerAt(owner.env.DOCKER_HOST);
  const filters = { label: [`relay.home=${homeLabel(openHome(owner.home))}`] };
  const containers = await docker.listContainers({ all: true, filters });
  return { containers, volumes: (await docker.listVolumes({ filters })).Volumes ?? [] };
}

/** An engine for one test file to stop and start, with one image, `bare`, that has only sh and git. */
export class OwnEngine {
  readonly host: string;

  private constructor(private readonly dir: string) {
    this.host = `unix://${dir}/docker.sock`;
  }

  static async make(): Promise<OwnEngine> {
    const engine = new OwnEngine(await mkdtemp(join(exported('SERVICES_RUN', 'docker'), 'engine-')));
    await engine.start();
    await execa('docker', ['--host', engine.host, 'import', exported('RELAY_TEST_ROOTFS', 'docker'), 'bare']);
    return engine;
  }

  async start(): Promise<void> {
    await asRoot(SCRIPT, 'start', this.dir);
    await asRoot('chown', String(process.getuid()), `${this.dir}/docker.sock`);
  }

  async stop(): Promise<void> {
    await asRoot(SCRIPT, 'stop', this.dir);
  }
}
