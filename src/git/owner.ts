import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { EnvironmentError } from '../model/errors.js';
import { ObjectReader } from './object-reader.js';
import { GitError, type GitOptions, runGit } from './run.js';

export type ObjectFormat = 'sha1' | 'sha256';

/** The owner's repository. Relay reads it, adds objects to it and moves its branches, and does nothing else there. */
export interface OwnerRepository {
  dir: string;
  /** Shared by all its worktrees. */
  commonDir: string;
  objectFormat: ObjectFormat;
  reader: ObjectReader;
  git(args: string[], options?: GitOptions): Promise<Buffer>;
}

export async function openOwner(dir: string): Promise<OwnerRepository> {
  const place = ['-C', dir];
  const [objectFormat, commonDir] = await describe(dir);
  return {
    dir,
    commonDir,
    objectFormat: objectFormat === 'sha256' ? 'sha256' : 'sha1',
    reader: new ObjectReader(place),
    git: (args, options) => runGit(place, args, options),
  };
}

async function describe(dir: string): Promise<[string, string]> {
  const fix = 'Set `repo` in relay.yaml to the top of your working tree.';
  if (!existsSync(dir)) throw new EnvironmentError(`The repository ${dir} does not exist.`, { fix });
  try {
    const args = ['rev-parse', '--show-object-format', '--path-format=absolute', '--git-common-dir'];
    const env = { GIT_CEILING_DIRECTORIES: dirname(resolve(dir)) };
    const [format = '', ...path] = (await runGit(['-C', dir], args, { env })).toString().slice(0, -1).split('\n');
    return [format, path.join('\n')];
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    if (error.detail.includes('dubious ownership')) {
      throw new EnvironmentError(`${dir} belongs to another user.`, { fix: 'Run Relay as the user who owns it.' });
    }
    throw new EnvironmentError(`Git cannot open ${dir}: ${error.detail}`, { fix, cause: error });
  }
}
