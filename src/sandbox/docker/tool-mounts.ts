import type { MountSettings } from 'dockerode';
import { programFiles } from '../container/programs.js';
import { type Provision, TOOLS } from '../container/provision.js';
import { hostNode, supervisorFiles } from '../container/runtime.js';
import { ownerMounts, provisionMounts } from './mounts.js';

/** All that a container is shown of the host, read-only: the supervisor, the agent CLIs and `sandbox.mounts`. */
export class ToolMounts {
  #runtime: Provision[] | undefined;

  constructor(
    private readonly cacheDir: string,
    private readonly ownerPaths: string[],
    private readonly secluded: string[],
  ) {}

  async mounts(programs: Record<string, string>): Promise<MountSettings[]> {
    this.#runtime ??= (await Promise.all([hostNode(), supervisorFiles()])).flat();
    const provisions = [...this.#runtime, ...(await programFiles(programs, this.secluded))];
    return [
      ...(await ownerMounts(this.ownerPaths, this.secluded)),
      ...provisionMounts(this.cacheDir, TOOLS, provisions),
    ];
  }
}
