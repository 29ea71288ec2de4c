import { existsSync, readFileSync, realpathSync, statfsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { EnvironmentError, InputError, messageOf } from '../model/errors.js';
import { registerHome } from './registry.js';
import { linkInOtherWorktree } from './worktrees.js';

const MIN_FREE_BYTES = 16 * 1024 * 1024;

export interface HomePaths {
  dir: string;
  /** `{ "version": 1, "id": "…" }`. */
  identity: string;
  config: string;
  /** A copy of the version of a team's policy that is in effect. */
  teamPolicy: string;
  allowedSigners: string;
  evidenceKey: string;
  evidencePub: string;
  inbox: string;
  grants: string;
  evidence: string;
  database: string;
  /** Relay's own bare repository. */
  mirror: string;
  /** The sandbox driver's workspaces and layers. */
  sandboxes: string;
  /** What can be worked out again. */
  cache: string;
  /** Locks and heartbeats. */
  run: string;
}

export interface Home extends HomePaths {
  id: string;
}

export function homePaths(dir: string): HomePaths {
  const at = (name: string): string => join(dir, name);
  return {
    dir,
    identity: at('home.json'),
    config: at('relay.yaml'),
    teamPolicy: at('team-policy.yaml'),
    allowedSigners: at('allowed_signers'),
    evidenceKey: at('evidence.key'),
    evidencePub: at('evidence.pub'),
    inbox: at('inbox'),
    grants: at('grants'),
    evidence: at('evidence'),
    database: at('relay.db'),
    mirror: at('mirror.git'),
    sandboxes: at('sandboxes'),
    cache: at('cache'),
    run: at('run'),
  };
}

export function openHome(dir: string): Home {
  if (!existsSync(homePaths(dir).identity)) {
    throw new InputError(`${dir} is not a Relay home.`, { fix: 'Run `relay init` in your repository to make one.' });
  }
  const paths = homePaths(realpathSync(dir));
  try {
    return { ...paths, id: JSON.parse(readFileSync(paths.identity, 'utf8')).id };
  } catch (error) {
    throw new EnvironmentError(`${paths.identity} cannot be read: ${messageOf(error)}.`, {
      fix: 'Restore it from a backup.',
    });
  }
}

/** Why no work can be done in the home just now, if that is so. */
export function homeProblem({ dir, inbox }: HomePaths): string | undefined {
  const { bavail, bsize } = statfsSync(dir);
  if (bavail * bsize < MIN_FREE_BYTES) return `The disk that holds ${dir} is full. Free some space.`;
  return existsSync(inbox) ? undefined : `The inbox, ${inbox}, is gone. Put it back.`;
}

/** By `--home`, then RELAY_HOME, then `.relay` at or above the current folder, in this worktree or another of its repository. */
export function locateHome(flag?: string): string | undefined {
  const named = flag ?? process.env.RELAY_HOME;
  if (named) return resolve(named);
  for (let dir = process.cwd(); ; dir = dirname(dir)) {
    if (existsSync(join(dir, '.relay'))) return join(dir, '.relay');
    const shared = existsSync(join(dir, '.git')) && linkInOtherWorktree(dir, process.cwd());
    if (shared) return shared;
    if (dir === dirname(dir)) return undefined;
  }
}

export function findHome(flag?: string): Home {
  const dir = locateHome(flag);
  if (dir) {
    const home = openHome(dir);
    // A home that is only named may be a copy that someone is inspecting.
    if (!(flag ?? process.env.RELAY_HOME)) registerHome(home);
    return home;
  }
  throw new InputError('No Relay home was found here.', {
    fix: 'Run `relay init` in your repository, or name a home with --home or RELAY_HOME.',
  });
}
