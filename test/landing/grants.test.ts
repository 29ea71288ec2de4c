import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { advance } from '../../src/landing/advance.js';
import { openLanding } from '../../src/landing/context.js';
import { pollDeliveries } from '../../src/landing/poll.js';
import {
  commitOn,
  configureShop,
  grant,
  inRuntime,
  job,
  makeShop,
  recordAt,
  SHOP_CONFIG,
  specOf,
  stockOn,
} from './shop.js';

const { signal } = new AbortController();

test('under a merge grant one daemon run carries a chain through, and merges only what the grant covers', async () => {
  const owner = await makeShop({ concurrency: 2, limits: { attempts: 1 } });
  const file = await grant(owner, 'launch,merge');
  owner.drop(job('c', 'cp src/b src/c', { depends_on: ['b'] }));
  owner.drop(job('b', 'cp src/a src/b', { depends_on: ['a'] }));
  for (const id of ['a', 'beside']) owner.drop(job(id));
  for (const id of ['claim-1', 'claim-2']) owner.drop(job(id, `echo CLAIM >src/${id}`));
  owner.drop(job('idle', 'true'));
  owner.drop(job('after-idle', undefined, { depends_on: ['idle'] }));
  owner.drop(job('orphan', undefined, { depends_on: ['nobody'] }));
  owner.drop(job('hen', undefined, { depends_on: ['egg'] }));
  owner.drop(job('egg', undefined, { depends_on: ['hen'] }));
  await owner.approve(job('risky', undefined, { risk: 'high' }));
  await owner.approve(job('outside', 'echo notes >README', { scope: ['README'] }));
  await owner.runUntilIdle();

  const states = (...ids: string[]) => ids.map((id) => specOf(owner, id).state);
  expect(states('a', 'b', 'c', 'beside')).toEqual(['merged', 'merged', 'merged', 'merged']);
  expect(owner.repo.git('show', 'ready-for-main:src/c')).toBe('a');
  expect(states('claim-1', 'claim-2').sort()).toEqual(['failed', 'merged']);
  expect(states('risky', 'outside')).toEqual(['passed', 'passed']);
  expect(specOf(owner, 'after-idle').reason).toBe('It depends on idle, which is failed.');
  expect(specOf(owner, 'orphan').reason).toContain('no spec has that id');
  expect(specOf(owner, 'hen').reason).toContain('hen → egg → hen');

  const merged = ['a', 'b', 'c', 'beside', 'claim-1', 'claim-2']
    .map((id) => specOf(owner, id))
    .filter(({ state }) => state === 'merged');
  const landed = owner.repo.git('rev-list', 'main..ready-for-main').split('\n');
  const cleared = merged.map(({ id }) => recordAt(owner, `merge/${id}/1`).commit);
  expect([landed, cleared]).toEqual([expect.arrayContaining(cleared), expect.arrayContaining([landed[0]])]);
  expect(landed).toHaveLength(merged.length);
  expect(recordAt(owner, 'merge/c/1')).toMatchObject({ by: 'grant', authority: { grant: 'launch-merge' } });
  expect(readFileSync(join(owner.home, 'records/merge/c/1/grant'))).toEqual(readFileSync(file));
  await owner.relay('verify');

  // With all settled, a round reads no spec and starts no git.
  await inRuntime(owner, async (runtime) => {
    await pollDeliveries(runtime, signal);
    const { store, repository } = runtime;
    const touched = [];
    for (const [object, method] of [
      [store, 'spec'],
      [store, 'latest'],
      [store, 'append'],
      [repository, 'text'],
      [repository, 'git'],
    ]) {
      const original = object[method].bind(object);
      object[method] = (...call) => touched.push(method) && original(...call);
    }
    await pollDeliveries(runtime, signal);
    expect(touched).toEqual([]);
  });
});

test('a merge grant that is deleted while the merge is under way merges nothing', async () => {
  const owner = await makeShop();
  await owner.approve(job('a'));
  await owner.runUntilIdle();
  const file = await grant(owner, 'merge');
  const progress = await inRuntime(owner, async (runtime) => {
    const landing = await openLanding(runtime, { signal });
    const { tips } = landing.forge;
    // The branches are first read once the grant has been found to cover the work.
    landing.forge.tips = (...branches) => {
      rmSync(file);
      return tips(...branches);
    };
    return advance(landing, 'a', { by: 'grant' });
  });
  expect(() => readFileSync(file)).toThrow('ENOENT');
  expect(progress).toMatchObject({ kind: 'ungranted' });
  await owner.runUntilIdle();
  expect(specOf(owner, 'a').state).toBe('passed');
  expect(owner.repo.git('branch', '--list', 'ready-for-main')).toBe('');

  await grant(owner, 'merge');
  await owner.runUntilIdle();
  expect(specOf(owner, 'a').reason).toBe('Merged into ready-for-main under the grant merge.');
});

test('with reviewer: none only the owner merges or promotes, and the records say that nothing was reviewed', async () => {
  const owner = await makeShop({ reviewer: 'none' });
  owner.repo.git('switch', '-q', '--detach');
  const main = owner.repo.git('rev-parse', 'main');
  await grant(owner, 'launch,merge,promote');
  owner.drop(job('a'));
  await owner.runUntilIdle();
  expect(specOf(owner, 'a')).toMatchObject({
    state: 'passed',
    reason: expect.stringContaining('only the owner can merge'),
  });

  expect(await owner.relay('merge', 'a')).toContain('Nothing was reviewed.');
  expect((await owner.try('daemon', '--until-idle')).stderr).toContain('only the owner can promote');
  expect(owner.repo.git('rev-parse', 'main')).toBe(main);

  expect(await owner.relay('promote')).toContain('Nothing was reviewed.');
  expect(owner.repo.git('rev-parse', 'main')).toBe(specOf(owner, 'a').commit);
  for (const path of ['merge/a/1', 'promotion/merge/1'])
    expect(recordAt(owner, path)).toMatchObject({ by: 'owner', reviewed: false });
  await owner.relay('verify');
});

test('high-risk work that was squashed by hand is not promoted under a grant, and status says so', async () => {
  const owner = await makeShop();
  await owner.approve(job('risky', undefined, { risk: 'high' }));
  await owner.runUntilIdle();
  owner.repo.git('switch', '-qc', 'ready-for-main');
  owner.repo.git('merge', '--squash', 'relay/risky');
  owner.repo.commit({}, 'No trailer');
  const main = owner.repo.git('rev-parse', 'main');
  await grant(owner, 'promote', { risk: 'low,default' });
  await owner.runUntilIdle();
  expect(owner.repo.git('rev-parse', 'main')).toBe(main);
  expect(await owner.relay('status')).toMatch(/Promotion: No grant covers high-risk work.*relay promote/s);
  await owner.relay('promote');
  expect(await owner.relay('status')).not.toContain('Promotion:');
});

test('work that a worker had to redo is not merged until the owner has been shown it, also after an interrupted merge', async () => {
  const owner = await makeShop({ reviewer: 'none' });
  for (const id of ['a', 'b']) await owner.approve(job(id, `echo ${id} >src/stock`));
  await owner.runUntilIdle();
  await owner.relay('merge', 'a');
  // The owner asks, and is gone before the worker starts.
  expect((await owner.killedAt('after 1 reseeded', 'merge', 'b')).signal).toBe('SIGKILL');
  await owner.runUntilIdle();
  expect(await owner.try('merge', 'b')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('has altered b'),
  });
  await owner.relay('merge', 'b');
  expect(owner.repo.git('show', 'ready-for-main:src/stock')).toBe('b');
});

test('work that passed under a looser policy is graded again before a grant merges it', async () => {
  const owner = await makeShop({ limits: { attempts: 1 } });
  for (const id of ['fine', 'forbidden']) await owner.approve(job(id));
  await owner.runUntilIdle();
  expect(specOf(owner, 'forbidden').state).toBe('passed');
  const test = `test ! -e src/forbidden && ${SHOP_CONFIG.policy.test}`;
  configureShop(owner, { limits: { attempts: 1 }, policy: { ...SHOP_CONFIG.policy, test } });
  await grant(owner, 'merge');
  await owner.runUntilIdle();
  expect(specOf(owner, 'fine')).toMatchObject({ state: 'merged', passed_attempt: 2 });
  expect([owner.result('forbidden/2').outcome, stockOn(owner, 'ready-for-main')]).toEqual([
    'tests_failed',
    ['fine', 'stock'],
  ]);
});

test('a promotion that no grant covers is told of once, however much is merged meanwhile', async () => {
  const owner = await makeShop({ concurrency: 2 });
  owner.repo.git('branch', 'ready-for-main');
  commitOn(owner, 'ready-for-main', { 'src/mine': 'by hand\n' });
  await grant(owner, 'launch,merge,promote');
  for (const ids of [['a'], ['b', 'c']]) {
    for (const id of ids) owner.drop(job(id));
    await owner.runUntilIdle();
  }
  // Which of the two it takes depends on whether b and c finish together.
  const trains = existsSync(join(owner.home, 'records/train'));
  const rebuilt = ['b', 'c'].some((id) => specOf(owner, id).attempts === 2);
  expect([trains || rebuilt, stockOn(owner, 'ready-for-main')]).toEqual([true, ['a', 'b', 'c', 'mine', 'stock']]);
  expect(owner.notices().filter(({ about }) => about === 'promotion')).toHaveLength(1);
});
