import type { SandboxConfig } from '../model/config.js';
import type { DriverPlace, SandboxDriver } from './sandbox.js';

/** Loads only the driver that is asked for: the clients for Docker and Kubernetes are slow to import. */
export async function openDriver(config: SandboxConfig, place: DriverPlace): Promise<SandboxDriver> {
  switch (config.driver) {
    case 'bwrap':
      return (await import('./bwrap/driver.js')).openBwrapDriver(config, place);
    case 'docker':
      return (await import('./docker/driver.js')).openDockerDriver(config, place);
    case 'kubernetes':
      return (await import('./kubernetes/driver.js')).openKubernetesDriver(config, place);
  }
}
