import { localBase } from '../git/base.js';
import type { Repository } from '../git/repository.js';
import type { Config } from '../model/config.js';

export interface Base {
  commit: string;
  branch: string;
}

/** What the next attempt starts from. */
export function currentBase({ config, repository }: { config: Config; repository: Repository }): Promise<Base> {
  return localBase(repository, config);
}
