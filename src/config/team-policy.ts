import type { Config, TeamPolicy } from '../model/config.js';
import { sha256 } from '../model/digest.js';
import type { PolicySection } from '../model/formats.js';
import { escapeGlob } from '../model/globs.js';
import { applyPolicy } from './policy.js';
import { type Place, readTyped } from './typed/read.js';
import { readPath } from './typed/values.js';

/** `init` uses a file of this name, where the project has one. */
export const USUAL_TEAM_FILE = 'relay-policy.yaml';

/** What a repository may not choose for the machine that runs it. */
export const HOME_KEYS = ['file', 'folder', 'allow_hosts'] as const;

type Applied = Pick<Config, 'policy' | 'teamPolicy'>;

/** The `policy` of a relay.yaml that names a team's file. `signed` is the version of that file which is in effect. */
export function applyTeamPolicy(
  own: PolicySection & { file: string },
  place: Place,
  { repo, folder }: { repo: string; folder: string },
  signed: Uint8Array | undefined,
): Applied {
  const file = readPath(own.file, place.at('file'));
  const stray = Object.keys(own).find((key) => !HOME_KEYS.some((one) => one === key));
  if (stray)
    throw place.at(stray).problem(`belongs in ${file}. Beside policy.file, only folder and allow_hosts stay here.`);
  // Nothing runs under this one. It lets the commands that run nothing work before the first signature.
  const policy = applyPolicy({ test: 'false', allow_hosts: own.allow_hosts }, place, repo, folder);
  const unsigned = { policy, teamPolicy: { file } };
  return signed ? withTeamPolicy({ repo, ...unsigned }, signed) : unsigned;
}

/** The settings that follow from one version of the team's file. An error names its line. */
export function withTeamPolicy(
  config: Pick<Config, 'repo' | 'policy'> & { teamPolicy: TeamPolicy },
  bytes: Uint8Array,
): Applied {
  const { file } = config.teamPolicy;
  const { allow_hosts, folder } = config.policy;
  const { value, place } = readTyped('team-policy', bytes, file);
  const stray = HOME_KEYS.find((key) => key in value.policy);
  if (stray) throw place.at('policy', stray).problem("stays in each owner's own relay.yaml.");
  const policy = applyPolicy(value.policy, place.at('policy'), config.repo, folder);
  return {
    policy: { ...policy, allow_hosts, locked: [...new Set([...policy.locked, escapeGlob(file)])] },
    teamPolicy: { file, sha256: sha256(bytes) },
  };
}

export function awaitsTeamPolicy({ teamPolicy }: Pick<Config, 'teamPolicy'>): boolean {
  return teamPolicy !== undefined && !teamPolicy.sha256;
}
