import { expect, test } from 'vitest';
import { EnvironmentError, Refusal } from '../../src/model/errors.js';
import { prepareBase, prepareFor, setupOutputs } from '../../src/workspace/prepare.js';
import { MAX_MOVES } from '../../src/workspace/stages.js';
import { makeRepo } from '../support/repo.js';
import { makeBench, sh } from '../support/workbench.js';

const FILES = { 'deps.txt': 'v1\n', 'src/a.js': 'a\n' };
const POLICY = { setup: 'mkdir lib && cp deps.txt lib/ && cp deps.txt ~/cached', setup_inputs: ['deps.txt'] };

test('setup runs once, also for attempts that start together, and keeps its HOME', async () => {
  const at = await makeBench(makeRepo(FILES), POLICY);
  const [first, second] = await Promise.all([at.prepare(), at.prepare()]);
  expect([second, await at.prepare()]).toEqual([first, first]);
  expect(at.setups).toBe(1);
  expect(await sh(await at.open(first), 'cat lib/deps.txt ~/cached; git status --short')).toBe('v1\nv1');
  expect(['lib', 'lib/x/y', 'library', 'src/a.js'].map(setupOutputs(first))).toEqual([true, true, false, false]);
});

test('a base moves any number of times without setup, until an input changes', async () => {
  const at = await makeBench(makeRepo(FILES), POLICY);
  let prepared = await at.prepare();
  for (let move = 1; move <= MAX_MOVES + 2; move += 1) {
    at.repo.commit({ 'src/a.js': `${move}\n` });
    prepared = await at.prepare();
  }
  const state = 'cat src/a.js lib/deps.txt; git status --short; git fsck; git rev-list --count HEAD';
  expect(await sh(await at.open(prepared), state)).toBe(`${MAX_MOVES + 2}\nv1\n${MAX_MOVES + 3}`);
  expect(at.setups).toBe(1);

  at.repo.commit({ 'deps.txt': 'v2\n' });
  expect(await sh(await at.open(await at.prepare()), 'cat lib/deps.txt')).toBe('v2');
  expect(at.setups).toBe(2);
});

test('a changed command or an evicted layer runs setup again', async () => {
  const at = await makeBench(makeRepo(FILES), POLICY);
  await at.prepare();
  await at.bench.driver.collectLayers(0);
  await at.prepare();
  at.bench.policy.setup = 'echo other >lib';
  expect(await sh(await at.open(await at.prepare()), 'cat lib')).toBe('other');
  expect(at.setups).toBe(3);
});

test("a workspace holds its base's history and no other object", async () => {
  const at = await makeBench(makeRepo(FILES), POLICY);
  at.repo.git('switch', '-qc', 'private');
  at.repo.commit({ 'secret.txt': 'decoy\n' });
  at.repo.git('switch', '-q', 'main');
  at.repo.commit({ 'src/a.js': 'b\n' });
  const objectsSeen = async (rev: string) =>
    sh(await at.open(await at.prepare(rev)), "git cat-file --batch-all-objects --batch-check='%(objectname)'");
  const history = (rev: string) => at.repo.git('rev-list', '--objects', '--no-object-names', rev).split('\n').sort();

  // The layer for main is made by moving the one that held the private branch.
  expect((await objectsSeen('private')).split('\n')).toEqual(history('private'));
  expect((await objectsSeen('main')).split('\n')).toEqual(history('main'));
  expect(at.setups).toBe(1);
  expect(await sh(await at.open(await at.prepare()), 'ls; git branch -a; git remote')).toBe(
    'deps.txt\nlib\nsrc\n  main\n* work\n  remotes/origin/main',
  );
});

test('what setup does to tracked files and to git is undone', async () => {
  const setup = 'echo x >>deps.txt; rm src/a.js; git config core.hooksPath .husky; git tag made';
  const at = await makeBench(makeRepo(FILES), { setup });
  const workspace = await at.open(await at.prepare());
  expect(await sh(workspace, 'cat deps.txt src/a.js; git tag; git config core.hooksPath || :')).toBe('v1\na');
});

test('a failed setup is reported with its output, and is not cached', async () => {
  const at = await makeBench(makeRepo(FILES), { setup: 'echo no such package >&2; exit 7' });
  for (const setups of [1, 2]) {
    const error = await at.prepare().catch((cause) => cause);
    expect(error).toBeInstanceOf(EnvironmentError);
    expect(error.message).toMatch(/status 7.*no such package/s);
    expect(at.setups).toBe(setups);
  }
  expect(await at.bench.driver.reap(() => 'destroy')).toEqual([]);
});

test('an abort ends setup, and the attempt that waited for it takes over', async () => {
  const at = await makeBench(makeRepo(FILES), { setup: 'echo started; sleep 1' });
  const abort = new AbortController();
  const request = at.request(abort.signal);
  let waiting: Promise<unknown> | undefined;
  const log = () => {
    waiting = at.prepare();
    abort.abort(new Error('Cancelled'));
    return request.log();
  };
  await expect(prepareBase(at.bench, { ...request, log, base: await at.commit() })).rejects.toThrow('Cancelled');
  expect(await waiting).toMatchObject({ base: await at.commit() });
});

test("a candidate's own setup runs in a clean sandbox, and no base ever gets its layer", async () => {
  const at = await makeBench(makeRepo(FILES), { ...POLICY, setup: `grep -qv broken deps.txt && ${POLICY.setup}` });
  const prepared = await at.prepare();
  const forCommit = async (files: Record<string, string>) =>
    prepareFor(at.bench, prepared, { ...at.request(), commit: await at.commit(at.repo.commit(files)) });

  expect(await forCommit({ 'src/a.js': 'b\n' })).toBe(prepared);
  const own = await forCommit({ 'deps.txt': 'v2\n' });
  expect(await sh(await at.open(own, own.commit), 'cat lib/deps.txt')).toBe('v2');
  expect((await at.prepare(own.commit)).layer).not.toEqual(own.layer);
  expect(at.setups).toBe(3);
  await expect(forCommit({ 'deps.txt': 'broken\n' })).rejects.toThrow(Refusal);
});

test('setup and its inputs are relative to the project folder', async () => {
  const at = await makeBench(makeRepo({ 'app/deps.txt': 'v1\n', 'deps.txt': 'top\n' }), { ...POLICY, folder: 'app' });
  expect((await at.prepare()).outputs).toEqual(['app/lib/']);
  at.repo.commit({ 'deps.txt': 'other\n' });
  await at.prepare();
  expect(at.setups).toBe(1);
  at.repo.commit({ 'app/deps.txt': 'v2\n' });
  expect(await sh(await at.open(await at.prepare()), 'cat lib/deps.txt')).toBe('v2');
});
