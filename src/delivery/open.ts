import type { Repository } from '../git/repository.js';
import type { Config } from '../model/config.js';
import type { Forge } from './forge.js';
import { localForge } from './local.js';

export interface Project {
  config: Pick<Config, 'main' | 'integration' | 'forge' | 'commits'>;
  repository: Repository;
}

/** Makes no call yet. */
export async function openForge({ config, repository }: Project, signal?: AbortSignal): Promise<Forge> {
  if (config.forge.kind === 'none') return localForge(repository);
  return (await import('./hosted.js')).hostedForge(config.forge, repository, signal);
}
