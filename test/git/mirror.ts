import { join } from 'node:path';
import { importOwnerCommit } from '../../src/git/base.js';
import { commitTree, type Edit, editTree } from '../../src/git/objects.js';
import { openRepository } from '../../src/git/repository.js';
import { makeRepo, type TestRepo } from '../support/repo.js';
import { tempDir } from '../support/temp.js';

export async function mirrorOf(repo: TestRepo = makeRepo()) {
  const repository = await openRepository({ repo: repo.dir, mirror: join(tempDir(), 'mirror.git') });
  const base = await importOwnerCommit(repository, 'HEAD');
  const change = async (edits: Edit[], parent = base) =>
    commitTree(repository, { tree: await editTree(repository, parent, edits), parents: [parent], message: 'Change' });
  return { repo, repository, base, change };
}
