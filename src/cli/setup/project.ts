import { readdirSync, realpathSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { isManifest } from '../../config/detect.js';
import { workingTreeOf } from '../../config/load.js';
import { isFolder } from '../../config/policy.js';
import { openOwner } from '../../git/owner.js';
import { gitVersion } from '../../git/porcelain.js';
import { installAdvice } from '../../host/install-advice.js';
import { EnvironmentError, InputError } from '../../model/errors.js';
import { type Folder, openProject } from '../../runners/project/folder.js';

export interface Project {
  repo: string;
  /** Within `repo`; empty at the top. */
  folder: string;
  /** What its files say, tracked or not yet. */
  contents: Folder;
  main: string;
  excludeFile: string;
}

/** A folder that was named is the project. Otherwise it is the outermost one around here that has a manifest. */
export async function findProject(named: string | undefined): Promise<Project> {
  const typed = resolve(named ?? '.');
  if (!isFolder(typed)) throw new InputError(`${typed} is not a folder.`, { fix: 'Give --repo your repository.' });
  const start = realpathSync(typed);
  const repo = workingTreeOf(start);
  if (!repo) {
    throw new InputError(`${start} is not in a git working tree.`, {
      fix: 'Run this in your repository, or give --repo.',
    });
  }
  if (!(await gitVersion())) {
    throw new EnvironmentError('Git is not installed.', { fix: installAdvice(['git']) });
  }
  const owner = await openOwner(repo);
  const folder = relative(repo, named ? start : (outermostManifest(start, repo) ?? repo));
  const git = async (...args: string[]): Promise<string> => String(await owner.git(args));
  const [listing, refs, current] = await Promise.all([
    git('ls-files', '-z', '--cached', '--others', '--exclude-standard'),
    git('for-each-ref', '--format=%(refname) %(symref)', 'refs/heads', 'refs/remotes/origin/HEAD'),
    git('branch', '--show-current'),
  ]);
  const remoteDefault = /^refs\/remotes\/origin\/HEAD refs\/remotes\/origin\/(.+)$/m.exec(refs)?.[1];
  const usual = [remoteDefault, 'main', 'master'].find((name) => name && refs.includes(`refs/heads/${name} `));
  return {
    repo,
    folder,
    contents: openProject(repo, listing.split('\0').filter(Boolean), folder),
    main: usual ?? (current.trim() || 'main'),
    excludeFile: join(owner.commonDir, 'info/exclude'),
  };
}

function outermostManifest(dir: string, top: string): string | undefined {
  const outer = dir === top ? undefined : outermostManifest(dirname(dir), top);
  return outer ?? (readdirSync(dir).some(isManifest) ? dir : undefined);
}
