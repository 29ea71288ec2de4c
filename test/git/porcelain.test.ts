import { readdirSync } from 'node:fs';
import { afterEach, expect, test, vi } from 'vitest';
import { ownerBranches, worktreeOf } from '../../src/git/branches.js';
import { gitVersion, porcelain } from '../../src/git/porcelain.js';
import { GitError } from '../../src/git/run.js';
import { tempDir } from '../support/temp.js';
import { mirrorOf } from './mirror.js';

afterEach(() => vi.unstubAllEnvs());

test("neither the daemon's variables nor the owner's display settings change an answer", async () => {
  const ambient = { PAGER: 'x', GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'core.sshCommand', GIT_CONFIG_VALUE_0: 'x' };
  for (const [name, value] of Object.entries(ambient)) vi.stubEnv(name, value);
  const { repo, repository } = await mirrorOf();
  expect(readdirSync(repository.mirror)).not.toContain('hooks');
  for (const setting of ['color.ui', 'column.ui']) repo.git('config', setting, 'always');
  repo.git('switch', '-qc', 'side');
  expect(await ownerBranches(repository.owner)).toEqual(['side', 'main']);
  expect([await worktreeOf(repository, 'side'), await worktreeOf(repository, 'main')]).toEqual([repo.dir, undefined]);
  repo.git('switch', '-q', '--detach');
  expect((await ownerBranches(repository.owner)).sort()).toEqual(['main', 'side']);
});

test('a git that fails in silence has failed', async () => {
  const { repo } = await mirrorOf();
  const resolve = (name: string) => porcelain({ workTree: repo.dir }, (git) => git.revparse(['--verify', '-q', name]));
  expect(await resolve('main')).toBe(repo.git('rev-parse', 'main'));
  await expect(resolve('absent')).rejects.toThrow(new GitError(['rev-parse'], 'it ended with status 1'));
});

test('a missing git has no version', async () => {
  expect((await gitVersion()).major).toBeGreaterThanOrEqual(2);
  vi.stubEnv('PATH', tempDir());
  expect(await gitVersion()).toBeUndefined();
});
