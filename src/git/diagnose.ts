import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Config } from '../model/config.js';
import type { Diagnosis, Remark } from '../model/diagnosis.js';
import { RelayError } from '../model/errors.js';
import { listed, printable } from '../model/text.js';
import { localBase } from './base.js';
import { isCheckedOut } from './branches.js';
import { rawChanges } from './diff.js';
import { entriesAt, MODE, readBlobs } from './objects.js';
import { shallowCommits } from './pack.js';
import { gitVersion } from './porcelain.js';
import { openRepository, type Repository } from './repository.js';
import { textPath } from './tree.js';

type Subject = Pick<Config, 'repo' | 'main' | 'integration'> & { policy: Pick<Config['policy'], 'folder' | 'setup'> };

/** Copies the base as an attempt would: into `mirror`, or else into one that is thrown away. */
export async function diagnoseRepository(config: Subject, mirror?: string): Promise<Diagnosis[]> {
  const scratch = await mkdtemp(join(tmpdir(), 'relay-doctor-'));
  try {
    const findings = (await oldGit()) ?? (await examine(config, mirror ?? join(scratch, 'mirror.git')));
    return findings.map((finding) => ({ topic: 'repository', ...finding }));
  } catch (error) {
    if (!(error instanceof RelayError)) throw error;
    return [{ topic: 'repository', level: 'problem', message: error.message, fix: error.fix }];
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** `git merge-tree --write-tree` came with 2.38. */
async function oldGit(): Promise<Remark[] | undefined> {
  const version = await gitVersion();
  if (version && (version.major > 2 || version.minor >= 38)) return undefined;
  const message = version ? `Git is ${version.major}.${version.minor}.` : 'Git is not installed.';
  return [{ level: 'problem', message, fix: 'Install git 2.38 or later.' }];
}

async function examine(config: Subject, mirror: string): Promise<Remark[]> {
  const repository = await openRepository({ repo: config.repo, mirror });
  const { commit, branch } = await localBase(repository, config);
  const findings: Remark[] = [{ level: 'ok', message: `The base is ${branch} at ${commit.slice(0, 12)}.` }];
  const { folder } = config.policy;
  if (folder && (await entriesAt(repository, commit, [folder])).get(folder)?.mode !== MODE.folder) {
    const fix = 'Commit the project, or correct `policy.folder` in relay.yaml.';
    findings.push({ level: 'problem', message: `${branch} has no folder ${folder}.`, fix });
  }
  if ((await shallowCommits(repository)).length > 0) {
    findings.push({ level: 'ok', message: 'The clone is shallow: agents see only the history that it has.' });
  }
  if (await isCheckedOut(repository, config.integration)) {
    const message = `${config.integration} is checked out, so nothing can be merged into it.`;
    findings.push({ level: 'warning', message, fix: `git switch ${config.main}` });
  }
  return [...findings, ...(await contentElsewhere(repository, commit, config.policy.setup ?? ''))];
}

/** What a commit only points to is not in a sandbox, unless setup fetches it. */
async function contentElsewhere(repository: Repository, commit: string, setup: string): Promise<Remark[]> {
  const findings: Remark[] = [];
  const files = await rawChanges(repository, undefined, commit);
  const submodules = files.filter(({ after }) => after?.mode === MODE.submodule).map(({ path }) => textPath(path));
  if (submodules.length > 0 && !setup.includes('submodule')) {
    findings.push({
      level: 'warning',
      message: `Submodules are empty folders in a sandbox: ${printable(listed(submodules))}.`,
      fix: 'If the tests need them, start `policy.setup` with `git submodule update --init --recursive &&`, and add their https hosts to `policy.allow_hosts`.',
    });
  }
  const attributes = files.flatMap(({ path, after }) =>
    /(^|\/)\.gitattributes$/.test(path) && after?.mode === MODE.file ? [after.id] : [],
  );
  if ((await readBlobs(repository, attributes)).some((content) => /^[^#\n]*\sfilter=lfs\b/m.test(`${content}`))) {
    findings.push({
      level: 'warning',
      message: 'Files in Git LFS are pointers in a sandbox, and are delivered as pointers.',
      fix: 'If the tests need their content, put a copy outside the repository and list it in `sandbox.mounts`.',
    });
  }
  return findings;
}
