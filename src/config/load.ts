import { existsSync } from 'node:fs';
import { dirname, join, posix, relative } from 'node:path';
import { readIfPresent } from '../host/files.js';
import type { Config } from '../model/config.js';
import { InputError } from '../model/errors.js';
import { applyAgents } from './agents.js';
import { type HomePaths, homePaths } from './home.js';
import { applyPolicy } from './policy.js';
import { applyCommits, applyForge, applyLimits, applyNotify, applyPrices, applySandbox, hostPath } from './sections.js';
import { applyTeamPolicy } from './team-policy.js';
import { type Place, readTyped } from './typed/read.js';
import { readPath } from './typed/values.js';

export async function loadConfig(home: Pick<HomePaths, 'config'>): Promise<Config> {
  const bytes = await readIfPresent(home.config);
  if (!bytes) throw new InputError(`${home.config} is missing.`, { fix: 'Run `relay init` in your repository.' });
  return parseConfig(bytes, home.config, await readIfPresent(homePaths(dirname(home.config)).teamPolicy));
}

/** Relative host paths start at the folder of `file`. `teamPolicy` is the version in effect, if one is. */
export function parseConfig(bytes: Uint8Array, file: string, teamPolicy?: Uint8Array): Config {
  const { value, place } = readTyped('relay', bytes, file);
  const base = dirname(file);
  const project = hostPath(value.repo, base);
  const repo = workingTreeOf(project) ?? project;
  const below = readPath(value.policy.folder ?? '', place.at('policy', 'folder'));
  const folder = posix.join(relative(repo, project), below).replace(/^\.$/, '');

  const main = readBranch(value.main ?? 'main', place.at('main'));
  const integration = readBranch(value.integration ?? 'ready-for-main', place.at('integration'));
  if (main === integration) throw place.at('integration').problem('must differ from main.');

  const roles = applyAgents(value, place, base);
  return {
    repo,
    main,
    integration,
    concurrency: value.concurrency ?? 3,
    sandbox: applySandbox(value.sandbox, place.at('sandbox'), base),
    ...(value.policy.file === undefined
      ? { policy: applyPolicy(value.policy, place.at('policy'), repo, folder) }
      : applyTeamPolicy(
          { ...value.policy, file: value.policy.file },
          place.at('policy'),
          { repo, folder },
          teamPolicy,
        )),
    ...roles,
    limits: applyLimits(value.limits, place.at('limits'), roles.workers.length),
    prices: applyPrices(value.prices),
    notify: applyNotify(value.notify, place.at('notify')),
    forge: applyForge(value.forge, place.at('forge')),
    commits: applyCommits(value.commits, place.at('commits'), base),
  };
}

/** The top of the working tree that holds an existing folder. */
export function workingTreeOf(folder: string): string | undefined {
  if (!existsSync(folder)) return undefined;
  if (existsSync(join(folder, '.git'))) return folder;
  return folder === dirname(folder) ? undefined : workingTreeOf(dirname(folder));
}

/** The rules of git-check-ref-format. */
export function readBranch(name: string, place: Place): string {
  if (/[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/\/|^[-/]|[/.]$|(^|\/)\.|\.lock(\/|$)|^(@|HEAD)$/u.test(name)) {
    throw place.problem('is not a name that git allows for a branch.');
  }
  if (/^relay(\/|$)/.test(name)) throw place.problem('may not be relay or lie under relay/, where passing work goes.');
  return name;
}
