import { join, posix } from 'node:path';
import { readSignedFile } from '../admission/signed-files.js';
import { readSigners } from '../admission/signers.js';
import { openStatement } from '../admission/statement.js';
import type { Home } from '../config/home.js';
import { withTeamPolicy } from '../config/team-policy.js';
import { currentBase } from '../delivery/base.js';
import { entriesAt, readBlobs } from '../git/objects.js';
import { readIfPresent, writeDurably } from '../host/files.js';
import type { Config, TeamPolicy } from '../model/config.js';
import { sha256 } from '../model/digest.js';
import { explain, InputError } from '../model/errors.js';
import type { NeedBody } from '../model/need.js';
import type { Runtime } from './runtime.js';

export const POLICY = 'policy';

type Project = Pick<Runtime, 'home' | 'config' | 'store' | 'repository'>;

export interface Version {
  bytes: Buffer;
  sha256: string;
  /** The settings under it. */
  config: Config;
}

export function approvalPath(home: Home, hash: string): string {
  return join(home.dir, 'policies', `${hash}.approval`);
}

/** The team's file as a commit has it. It throws an InputError where that is absent or not valid. */
export async function versionAt(
  { config, repository }: Project,
  teamPolicy: TeamPolicy,
  commit: string,
): Promise<Version> {
  const path = posix.join(config.policy.folder, teamPolicy.file);
  const entry = (await entriesAt(repository, commit, [path])).get(path);
  if (!entry?.mode.startsWith('100')) {
    throw new InputError(`The base, ${commit.slice(0, 12)}, has no file ${path}.`, {
      fix: 'Commit it, or take policy.file out of relay.yaml.',
    });
  }
  const [bytes] = (await readBlobs(repository, [entry.id])) as [Buffer];
  return { bytes, sha256: sha256(bytes), config: { ...config, ...withTeamPolicy({ ...config, teamPolicy }, bytes) } };
}

/**
 * Gives the settings for work on the base. The base's version of a team's policy takes effect if an owner has signed
 * its hash. Otherwise it is a need, and the version before it stays in effect.
 */
export async function followTeamPolicy(project: Project, base?: string): Promise<Config> {
  const { home, config, store } = project;
  const { teamPolicy } = config;
  const found = (need?: NeedBody): void => store.setFoundNeed(POLICY, need);
  if (!teamPolicy) {
    found();
    return config;
  }
  const inEffect = await readIfPresent(home.teamPolicy);
  const unsigned = (why: string, commands: string[]): Config => {
    const meanwhile = inEffect ? 'The last signed version stays in effect.' : 'Nothing runs until a version is signed.';
    found({ code: 'policy_unsigned', detail: `${why} ${meanwhile}`, commands });
    return inEffect ? { ...config, ...withTeamPolicy({ ...config, teamPolicy }, inEffect) } : config;
  };

  const version = await versionAt(project, teamPolicy, base ?? (await currentBase(project)).commit).catch(
    (error: unknown) => {
      if (error instanceof InputError) return error;
      throw error;
    },
  );
  if (version instanceof InputError) return unsigned(explain(version), []);
  if (!inEffect?.equals(version.bytes)) {
    const signed = await signatureOn(home, version.sha256);
    const which = `${teamPolicy.file} on the base (${version.sha256.slice(0, 12)})`;
    if (!signed) return unsigned(`${which} is not signed.`, ['relay approve --policy']);
    store.append(POLICY, 'policy_adopted', { file: teamPolicy.file, sha256: version.sha256, signed });
    await writeDurably(home.teamPolicy, version.bytes);
  }
  found();
  return version.config;
}

async function signatureOn(home: Home, hash: string): Promise<string | undefined> {
  const signed = await readSignedFile(approvalPath(home, hash));
  const trust = { allowedSigners: await readSigners(home), homeId: home.id, at: new Date() };
  const opened = signed && (await openStatement('policy-approval', signed, trust));
  return opened && 'statement' in opened && opened.statement.sha256 === hash ? String(signed) : undefined;
}
