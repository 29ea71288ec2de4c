import { isAncestor, localBase } from '../git/base.js';
import { commitOnce } from '../git/commit.js';
import { EnvironmentError } from '../model/errors.js';
import type { Forge } from './forge.js';
import { contains } from './history.js';
import { openForge, type Project } from './open.js';

export interface Base {
  commit: string;
  branch: string;
}

export interface Tips {
  main: string;
  integration: string | undefined;
}

/** What the next attempt starts from. With a forge, its tips are fetched first. */
export async function currentBase(project: Project): Promise<Base> {
  const { config, repository } = project;
  if (config.forge.kind === 'none') return localBase(repository, config);
  return baseAt(project, await currentTips(project, await openForge(project)));
}

export function listTips({ main, integration }: Tips): string[] {
  return integration ? [main, integration] : [main];
}

export async function currentTips({ config, repository }: Project, forge: Forge): Promise<Tips> {
  const [main, integration] = await forge.tips(config.main, config.integration);
  if (main) return { main, integration };
  // This says which branch the owner may have meant.
  if (!forge.hosted) await localBase(repository, config);
  throw new EnvironmentError(`The forge has no branch named ${config.main}.`, {
    fix: 'Push it, or name your main branch as `main` in relay.yaml.',
  });
}

export async function baseAt({ config, repository }: Project, { main, integration }: Tips): Promise<Base> {
  if (!integration || (await isAncestor(repository, integration, main))) return { commit: main, branch: config.main };
  const copied =
    config.forge.kind !== 'none' &&
    !(await isAncestor(repository, main, integration)) &&
    (await contains(repository, main, integration));
  if (!copied) return { commit: integration, branch: config.integration };
  // A squash or a rebase left the branches with different commits. Work on main alone would conflict with its own past.
  const message = `Merge ${config.main} into ${config.integration}`;
  const commit = await commitOnce(repository, config.commits, { tree: main, parents: [integration, main], message });
  return { commit, branch: config.main };
}
