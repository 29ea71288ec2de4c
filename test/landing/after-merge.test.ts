import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { SEARCHED_MARK } from '../../src/delivery/unmerge.js';
import type { Owner } from '../support/owner.js';
import { inStore, startDaemon, until } from '../support/watch.js';
import { auditProblems, commitOn, configureShop, job, makeShop, specOf, stockOn } from './shop.js';

let owner: Owner;
const onMain = async (...ids: string[]) => Promise.all(ids.map(async (id) => (await owner.status(id)).on_main));
const inTree = (path: string) => join(owner.repo.dir, path);

beforeAll(async () => {
  owner = await makeShop({ concurrency: 1 });
  const specs = [job('a'), job('b'), job('needed', 'echo full >src/stock'), job('late'), job('unmerged')];
  for (const spec of specs) owner.drop(spec);
  await owner.relay('approve', ...specs.map(({ id }) => id), '--key', owner.key);
  await owner.runUntilIdle();
  await owner.relay('merge', 'a', 'b', 'needed');
}, 120_000);

test('status tells what has only been merged, counts only attempts with a worker, and fits the terminal', async () => {
  await owner.relay('merge', 'late');
  expect([await onMain('a', 'late', 'unmerged'), (await owner.status('late')).attempts]).toEqual([
    [false, false, undefined],
    2,
  ]);
  expect(await owner.relay('status')).toMatch(/late +merged +1 +Not on main yet.*4 merged \(4 not on main yet\)/s);
  owner.drop({ id: 'unsigned', goal: 'A long goal. '.repeat(12) });
  for (const COLUMNS of ['40', '80']) {
    const { stdout } = await owner.onTerminal(['status'], {
      env: { ...owner.env, COLUMNS, NO_COLOR: '1' },
      stdin: 'ignore',
    });
    const lines = stdout.split('\r\n').filter((line) => !/^ +(or )?relay /.test(line));
    expect([lines[0], Math.max(...lines.map(({ length }) => length)) <= Number(COLUMNS)]).toEqual(['NEEDS YOU', true]);
  }
  await owner.relay('dismiss', 'unsigned');
});

test('--update-checkout moves a checked-out main only where that overwrites nothing, and runs no hook', async () => {
  const before = owner.repo.git('rev-parse', 'main');
  writeFileSync(inTree('.git/hooks/post-merge'), '#!/bin/sh\ntouch hooked\n', { mode: 0o755 });
  writeFileSync(inTree('.git/info/exclude'), 'src/a\n', { flag: 'a' });
  for (const file of ['src/a', 'notes']) writeFileSync(inTree(file), 'mine\n');
  expect(await owner.relay('promote')).toContain('merge --ff-only');
  expect(await owner.try('promote', '--update-checkout')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('src/a'),
  });
  expect([owner.repo.git('rev-parse', 'main'), readFileSync(inTree('src/a'), 'utf8')]).toEqual([before, 'mine\n']);

  rmSync(inTree('src/a'));
  owner.repo.git('config', 'core.fsmonitor', '.git/hooks/post-merge');
  expect(await owner.relay('promote', '--update-checkout')).toContain('is promoted to main');
  owner.repo.git('config', '--unset', 'core.fsmonitor');
  expect([owner.repo.git('status', '--porcelain'), readFileSync(inTree('src/a'), 'utf8')]).toEqual(['?? notes', 'a\n']);
  expect(await onMain('a', 'late')).toEqual([true, true]);
  rmSync(inTree('notes'));
});

test('revert backs a spec out through the tests, also across a kill, and it can be done again', async () => {
  expect((await owner.killedAt('before 1 reverted', 'revert', 'b')).signal).toBe('SIGKILL');
  expect(await owner.relay('revert', 'b')).toContain('b is cancelled. It was reverted');
  expect(stockOn(owner, 'ready-for-main')).toEqual(['a', 'late', 'stock']);
  expect(owner.repo.git('log', '--format=%s', 'main..ready-for-main')).toBe('Revert "Stock b"');
  expect([await onMain('b'), await owner.relay('status')]).toEqual([[true], expect.stringContaining('Still on main.')]);
  await owner.relay('retry', 'b');
  await owner.runUntilIdle();
  expect(specOf(owner, 'b').state).toBe('passed');
  await owner.relay('merge', 'b');
  expect(stockOn(owner, 'ready-for-main')).toContain('b');
});

test('revert changes nothing where the tests then fail, or later work builds on the change', async () => {
  const needsA = 'echo 1..1; test -f src/a && echo "ok 1 - has a" || echo "not ok 1 - has a"\n';
  const tip = commitOn(owner, 'ready-for-main', { 'test/run.sh': needsA, 'src/stock': 'fuller\n' });
  for (const [id, why] of [
    ['a', 'has a'],
    ['needed', 'builds on needed, in src/stock'],
    ['unmerged', 'only merged work'],
  ])
    expect(await owner.try('revert', id)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(why) });
  expect([owner.repo.git('rev-parse', 'ready-for-main'), specOf(owner, 'a').state]).toEqual([tip, 'merged']);
});

test("clean says what goes, and leaves evidence, unfinished work and all that is the owner's", async () => {
  const mine = commitOn(owner, 'relay/late', { 'src/mine': '' });
  writeFileSync(join(owner.home, 'inbox/needed.yaml'), '# An edit.\n', { flag: 'a' });
  const inbox = () => readdirSync(join(owner.home, 'inbox')).filter((name) => name.endsWith('.yaml'));
  expect(await owner.relay('clean', '--dry-run')).toMatch(
    /would free \d.*relay\/a, relay\/b, relay\/needed\n.*a\.yaml, b\.yaml, late\.yaml\n/s,
  );
  expect(inbox()).toHaveLength(6);

  await owner.relay('clean');
  expect(owner.repo.git('branch', '--list', 'relay/*', '--format=%(refname:short)').split('\n')).toEqual([
    'relay/late',
    'relay/unmerged',
  ]);
  expect([inbox(), owner.repo.git('rev-parse', 'relay/late')]).toEqual([
    ['needed.yaml', 'unmerged.yaml', 'unsigned.yaml'],
    mine,
  ]);
  expect(readdirSync(join(owner.home, 'sandboxes/bwrap/layers'))).toEqual([]);
  expect([await auditProblems(owner), (await owner.status('a')).state]).toEqual([[], 'merged']);
  expect(await owner.relay('replay', 'a')).toContain('Same result');
});

test('status notices a promotion by hand, with no daemon', async () => {
  await owner.relay('merge', 'unmerged');
  expect(await onMain('a', 'unmerged')).toEqual([true, false]);
  owner.repo.git('branch', '-f', 'main', 'ready-for-main');
  expect(await onMain('unmerged')).toEqual([true]);
});

test('clean --home spares a repository in the home, whatever relay.yaml says', async () => {
  const other = await makeShop();
  const inside = join(other.home, 'projects/shop');
  cpSync(other.repo.dir, inside, { recursive: true });
  other.saveSettings(`repo: ${inside}\nwroker: {}\n`);
  expect((await other.try('clean', '--home', '--yes')).stderr).toContain(`holds a repository, ${inside}`);
  expect(existsSync(join(inside, 'src/stock'))).toBe(true);
});

test.for([
  ['shop.git', { wroker: {} }],
  ['cache/shop.git', {}],
] as const)('clean --home spares a bare repository at %s', async ([path, settings]) => {
  const other = await makeShop();
  const repo = join(other.home, path);
  other.repo.git('clone', '-q', '--bare', '.', repo);
  configureShop(other, { repo, ...settings });
  expect((await other.try('clean', '--home', '--yes')).stderr).toContain(`holds a repository, ${repo}`);
  expect(existsSync(join(repo, 'HEAD'))).toBe(true);
});

test('a reverted spec stays cancelled where main gets copies of both its commits', async () => {
  const other = await makeShop();
  await other.relay('run', other.drop(job('a')), '--key', other.key);
  await other.relay('merge', 'a');
  await other.relay('revert', 'a');
  other.repo.commit({ 'src/later': '' });
  other.repo.git('cherry-pick', 'ready-for-main~1', 'ready-for-main');
  await other.runUntilIdle();
  expect(inStore(other, (store) => store.mark(SEARCHED_MARK))).toContain(other.repo.git('rev-parse', 'main'));
  expect(await other.status('a')).toMatchObject({ state: 'cancelled' });
});

test('clean --home removes the whole home, but only when idle and told yes', async () => {
  expect(existsSync(inTree('.relay'))).toBe(true);
  const daemon = startDaemon(owner).process;
  await until(async () => JSON.parse(await owner.relay('status', '--json')).daemon.running);
  expect((await owner.try('clean', '--home', '--yes')).stderr).toContain('Relay is at work');
  daemon.kill();
  await daemon;
  expect(await owner.try('clean', '--home')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('add --yes'),
  });
  expect(await owner.relay('clean', '--home', owner.home, '--dry-run')).toContain('All evidence stays');
  expect(await owner.onTerminal(['clean', '--home'], { input: 'y\n' })).toMatchObject({ exitCode: 0 });
  expect([owner.home, inTree('.relay'), inTree('src/a')].map(existsSync)).toEqual([false, false, true]);
});
