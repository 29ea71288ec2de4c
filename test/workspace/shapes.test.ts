import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { diagnoseRepository } from '../../src/git/diagnose.js';
import { commandAgent, makeOwner, NODE_POLICY, Owner } from '../support/owner.js';
import { ADD_PROJECT, FIX_ADD, makeRepo, TestRepo } from '../support/repo.js';
import { tempDir, writeFiles } from '../support/temp.js';

/** The worker mends the bug only if all of `first` succeeds. */
const worker = (first: string) => commandAgent(`set -e\n${first}\n${FIX_ADD}`);

/** Runs one spec to its branch, and gives the paths that it changed. The owner's own files must stay as they were. */
async function deliver(owner: Owner, { main = 'main', scope = ['**'] } = {}): Promise<string[]> {
  const { repo } = owner;
  const gitFile = (name: string) => readFileSync(repo.git('rev-parse', '--path-format=absolute', '--git-path', name));
  await owner.approve({ scope, risk: 'high' });
  const before = ['HEAD', 'index', 'config'].map(gitFile);
  await owner.runUntilIdle();
  const { outcome, reason } = owner.result();
  expect(outcome, reason).toBe('passed');
  expect(['HEAD', 'index', 'config'].map(gitFile)).toEqual(before);
  expect(repo.git('rev-parse', 'relay/fix-add^')).toBe(repo.git('rev-parse', main));
  repo.git('fsck', '--strict');
  return repo.git('diff', '--name-only', '-z', main, 'relay/fix-add').split('\0').slice(0, -1);
}

async function findings({ dir }: TestRepo, config = {}): Promise<string> {
  const found = await diagnoseRepository({
    repo: dir,
    main: 'main',
    integration: 'i',
    policy: { folder: '' },
    ...config,
  });
  return found.map(({ level, message, fix }) => `${level}: ${message} ${fix ?? ''}`).join('\n');
}

test('submodules and LFS pointers are kept as they are, and doctor says what a sandbox lacks', async () => {
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 12345\n`;
  const repo = makeRepo({ ...ADD_PROJECT, '.gitattributes': '*.bin filter=lfs -text\n', 'big.bin': pointer });
  repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', makeRepo({ 'lib.js': '' }).dir, 'vendor/lib');
  repo.commit({});
  for (const [key, value] of Object.entries({ process: 'absent-git-lfs filter-process', required: 'true' })) {
    repo.git('config', `filter.lfs.${key}`, value);
  }
  const first = 'grep -q "^size 12345" big.bin; [ -z "$(ls -A vendor/lib)" ]; echo x >vendor/lib/stray.js';
  expect(await deliver(await makeOwner({ worker: worker(first) }, repo))).toEqual(['src/add.js']);
  expect(await findings(repo)).toMatch(
    /Submodules are empty.*vendor\/lib.*policy\.setup.*\n.*LFS are pointers.*mounts/,
  );
});

test('a shallow clone passes, and its export replays', async () => {
  const origin = makeRepo();
  for (const version of ['1', '2']) origin.commit({ version });
  const repo = new TestRepo(join(tempDir(), 'clone'));
  origin.git('clone', '-q', '--depth=1', `file://${origin.dir}`, repo.dir);
  const owner = await makeOwner({ worker: worker('[ $(git log --oneline | wc -l) = 1 ]') }, repo);
  expect(await deliver(owner)).toEqual(['src/add.js']);
  expect(await findings(repo)).toContain('The clone is shallow');
  const file = join(owner.dir, 'export');
  await owner.relay('export', 'fix-add/1', '-o', file);
  await owner.relay('replay', file);
});

test('a partial clone that lacks old objects is named, with the fix', async () => {
  const origin = makeRepo({ ...ADD_PROJECT, version: '1' });
  origin.commit({ version: '2' });
  origin.git('config', 'uploadpack.allowFilter', 'true');
  const repo = new TestRepo(join(tempDir(), 'clone'));
  origin.git('clone', '-q', '--filter=blob:none', `file://${origin.dir}`, repo.dir);
  expect(await findings(repo)).toMatch(/problem: .*partial clone.*git fetch --refetch/);
  repo.git('config', '--unset', 'remote.origin.partialclonefilter');
  repo.git('fetch', '-q', '--refetch');
  expect(await findings(repo)).toMatch(/^ok: The base is main/);
});

test('a linked worktree of a SHA-256 repository on master passes, and verifies', async () => {
  const primary = makeRepo(ADD_PROJECT, ['--object-format=sha256', '-b', 'master']);
  const repo = new TestRepo(join(tempDir(), 'linked tree é'));
  primary.git('worktree', 'add', '-q', '-b', 'side', repo.dir);
  const owner = new Owner(repo);
  await owner.relay('init', '--signer', `${owner.key}.pub`);
  const { main } = parse(readFileSync(join(owner.home, 'relay.yaml'), 'utf8'));
  expect(main).toBe('master');
  owner.configure({ main });
  expect(await deliver(owner, { main })).toEqual(['src/add.js']);
  expect(owner.result().candidate).toHaveLength(64);
  expect(repo.git('status', '--porcelain')).toBe('');
  await owner.relay('verify');
  expect(await findings(primary)).toMatch(/no branch named main.*`main: master`/);
});

test('with no commits yet, the spec waits with the cause and the fix, and runs after the first', async () => {
  const owner = await makeOwner({}, makeRepo({}));
  await owner.approve();
  await owner.try('daemon', '--until-idle');
  expect((await owner.status()).reason).toMatch(/has no commits yet.*git commit/s);
  owner.repo.commit(ADD_PROJECT);
  await owner.runUntilIdle();
  expect(owner.result().outcome).toBe('passed');
});

test('odd names, binary files and links that point outside arrive byte for byte', async () => {
  const names = ['a b/c d.txt', 'naïve/日本語.txt', '[a-z]*?.txt', '-rf', ':(glob)x', 'quote"\\.txt'];
  const outside = tempDir();
  writeFiles(outside, { decoy: 'untouched' });
  const repo = makeRepo({ ...ADD_PROJECT, ...Object.fromEntries(names.map((name) => [name, 'old\n'])), 'a.txt': '' });
  symlinkSync(join(outside, 'decoy'), join(repo.dir, 'link'));
  symlinkSync(outside, join(repo.dir, 'folder-link'));
  repo.commit({ 'image.png': Buffer.from([0x89, 0, 13, 10, 255]) });
  const first = `[ -L link ]; [ ! -e link ]; rm link folder-link; echo mine >link; mkdir folder-link; echo mine >folder-link/decoy
ln -s ${outside}/decoy new-link; printf '\\0\\377' >>image.png
${names.map((name) => `echo new >>'./${name}'`).join('\n')}`;
  // Node's own search for tests stops at a link that leads nowhere.
  const policy = { ...NODE_POLICY, test: `${NODE_POLICY.test} test/add.test.js` };
  const changed = await deliver(await makeOwner({ worker: worker(first), policy }, repo));
  const links = ['link', 'folder-link', 'folder-link/decoy', 'new-link'];
  expect(changed.sort()).toEqual([...names, ...links, 'image.png', 'src/add.js'].sort());
  const delivered = (path: string) =>
    execFileSync('git', ['-C', repo.dir, 'cat-file', 'blob', `relay/fix-add:${path}`]);
  expect([...delivered('image.png')]).toEqual([0x89, 0, 13, 10, 255, 0, 255]);
  expect(names.map((name) => String(delivered(name)))).toEqual(names.map(() => 'old\nnew\n'));
  expect(String(delivered('new-link'))).toBe(`${outside}/decoy`);
  expect(readFileSync(join(outside, 'decoy'), 'utf8')).toBe('untouched');
});

test("the owner's hooks, signing and autocrlf settings neither run nor change a byte", async () => {
  const repo = makeRepo({ ...ADD_PROJECT, 'dos.txt': 'one\r\n' });
  const owner = await makeOwner(
    { worker: worker(`[ $(cat src/add.js | tr -cd '\\r' | wc -c) = 0 ]; printf 'two\\r\\n' >>dos.txt`) },
    repo,
  );
  const ran = join(owner.dir, 'ran');
  for (const hook of ['reference-transaction', 'post-checkout', 'pre-commit', 'pre-receive', 'post-update']) {
    writeFiles(repo.dir, { [`.git/hooks/${hook}`]: `#!/bin/sh\ntouch ${ran}; exit 1\n` });
    chmodSync(join(repo.dir, '.git/hooks', hook), 0o755);
  }
  const settings = `[core]\nautocrlf = true\nsafecrlf = true\n[commit]\ngpgSign = true\n[gpg]\nprogram = ${repo.dir}/.git/hooks/pre-commit\n`;
  writeFiles(owner.dir, { '.gitconfig': settings });
  repo.git('config', 'include.path', join(owner.dir, '.gitconfig'));

  expect(await deliver(owner)).toEqual(['dos.txt', 'src/add.js']);
  expect(repo.git('cat-file', 'blob', 'relay/fix-add:dos.txt')).toBe('one\r\ntwo');
  expect(existsSync(ran)).toBe(false);
  expect(() => repo.git('branch', 'by-hand')).toThrow();
  expect(existsSync(ran)).toBe(true);
});

test('a project in a subfolder, with 3 GB of dependencies that are neither copied nor delivered', async () => {
  const files = Object.entries(ADD_PROJECT).map(([path, content]) => [`apps/my shop/${path}`, content]);
  const repo = makeRepo({ ...Object.fromEntries(files), 'src/add.js': 'another project' });
  // The owner's copy is never read, and setup's is sparse, so that the test needs no such disk.
  execFileSync('sh', ['-c', 'mkdir deps && truncate -s 3G deps/blob'], { cwd: join(repo.dir, 'apps/my shop') });
  const isThere = '[ $(stat -c %s deps/blob) = 3221225472 ]';
  const policy = {
    ...NODE_POLICY,
    folder: 'apps/my shop',
    setup: 'mkdir deps && truncate -s 3G deps/blob',
    test: `${isThere} && [ ! -e deps/cache ] && ${NODE_POLICY.test}`,
  };
  const first = `${isThere}; [ -z "$(find $RELAY_WRITTEN -name blob)" ]; echo x >deps/cache; git add -A`;
  const owner = await makeOwner({ policy, worker: worker(first) }, repo);
  expect(await deliver(owner, { scope: ['src/**'] })).toEqual(['apps/my shop/src/add.js']);
  expect(await findings(repo, { policy: { folder: 'shop' } })).toContain('main has no folder shop');
});
