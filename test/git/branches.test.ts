import { join } from 'node:path';
import { expect, test } from 'vitest';
import { localBase } from '../../src/git/base.js';
import { moveOwnerBranch } from '../../src/git/branches.js';
import { tempDir } from '../support/temp.js';
import { mirrorOf } from './mirror.js';

const EDIT = [{ path: 'new', content: 'x' }];

test('a branch moves only from where it was expected, and a repeat is harmless', async () => {
  const { repo, repository, base, change } = await mirrorOf();
  const to = await change(EDIT);
  for (const _ of [1, 2]) await moveOwnerBranch(repository, { branch: 'relay/x', to, from: undefined });
  expect(repo.git('rev-parse', 'relay/x')).toBe(to);
  expect(repo.git('fsck', '--strict')).toBe('');

  const next = await change([{ path: 'more', content: 'x' }], to);
  for (const from of [undefined, base]) {
    await expect(moveOwnerBranch(repository, { branch: 'relay/x', to: next, from })).rejects.toThrow(/has moved/);
  }
  expect(repo.git('rev-parse', 'relay/x')).toBe(to);
  await expect(moveOwnerBranch(repository, { branch: 'relay', to, from: undefined })).rejects.toThrow(
    /beside relay\/x/,
  );
});

test('a branch that any worktree has checked out or is rebasing never moves', async () => {
  const { repo, repository, base, change } = await mirrorOf();
  const to = await change(EDIT);
  const linked = join(tempDir(), 'linked');
  repo.git('worktree', 'add', '-q', '-b', 'side', linked);
  const move = (branch: string) => moveOwnerBranch(repository, { branch, to, from: base });
  await expect(move('main')).rejects.toThrow(/checked out/);
  await expect(move('side')).rejects.toThrow(/checked out/);
  repo.git('-C', linked, '-c', 'sequence.editor=sed -i s/^pick/edit/', 'rebase', '-i', '--root');
  expect(repo.git('-C', linked, 'branch', '--show-current')).toBe('');
  await expect(move('side')).rejects.toThrow(/checked out/);
  expect(repo.git('rev-parse', 'main', 'side')).toBe(`${base}\n${base}`);
});

test('the base is integration only while it is ahead of main', async () => {
  const { repo, repository, base, change } = await mirrorOf();
  const current = () => localBase(repository, { main: 'main', integration: 'ready' });
  expect(await current()).toEqual({ branch: 'main', commit: base });
  const ahead = await change(EDIT);
  await moveOwnerBranch(repository, { branch: 'ready', to: ahead, from: undefined });
  expect(await current()).toEqual({ branch: 'ready', commit: ahead });
  repo.git('merge', '-q', 'ready');
  const commit = repo.commit({ later: 'x' });
  expect(await current()).toEqual({ branch: 'main', commit });
});
