import { execSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { type By, openLanding } from '../../src/landing/context.js';
import { promote } from '../../src/landing/promote.js';
import type { Owner } from '../support/owner.js';
import { inStore } from '../support/watch.js';
import { grant, inRuntime, job, makeShop, recordAt, SHOP_CONFIG, specOf } from './shop.js';

describe('promotion, with no forge', () => {
  let owner: Owner;
  const tip = (branch: string) => owner.repo.git('rev-parse', branch);
  const examinations = () => readdirSync(join(owner.home, 'records/promotion/checks')).length;

  /** `duringReview` runs once the reviewer's diff is settled. */
  const promoteBy = (by: By, duringReview = () => {}) =>
    inRuntime(owner, async (runtime) => {
      const tell = (news: string) => news.startsWith('Reviewing') && duringReview();
      return promote(await openLanding(runtime, { signal: new AbortController().signal, tell }), by);
    });

  function commitOn(branch: string, files: Record<string, string>): string {
    owner.repo.git('switch', '-q', branch);
    const commit = owner.repo.commit(files);
    owner.repo.git('switch', '-q', '--detach');
    return commit;
  }

  beforeAll(async () => {
    owner = await makeShop();
    await grant(owner, 'launch,merge');
  });

  test('there is nothing to promote at first', async () => {
    expect(JSON.parse(await owner.relay('promote', '--json'))).toMatchObject({ state: 'nothing' });
  });

  test('a checked-out main is not moved: the one fast-forward command is printed', async () => {
    owner.drop(job('a'));
    await owner.runUntilIdle();
    const main = tip('main');
    const command = (await owner.relay('promote')).split('\n').at(-1);
    expect(command).toBe(`git -C ${owner.repo.dir} merge --ff-only ${tip('ready-for-main')}`);
    expect([tip('main'), owner.repo.git('status', '--porcelain')]).toEqual([main, '']);
    expect(recordAt(owner, 'promotion/checks/1')).toMatchObject({
      base: main,
      commit: tip('ready-for-main'),
      runs: [expect.anything()],
      review: { verdict: 'pass' },
    });
    expect(await promoteBy('owner')).toMatchObject({ state: 'cleared', command });
    expect(examinations()).toBe(1);
    execSync(command);
    expect(readFileSync(join(owner.repo.dir, 'src/a'), 'utf8')).toBe('a\n');
    owner.repo.git('switch', '-q', '--detach');
  });

  test('the daemon promotes under a promote grant, unless it is deleted during the review', async () => {
    owner.drop(job('b'));
    await owner.runUntilIdle();
    const main = tip('main');
    const file = await grant(owner, 'promote');
    await expect(promoteBy('grant', () => rmSync(file))).rejects.toThrow('No grant opens the promote gate');
    expect([examinations(), tip('main')]).toEqual([2, main]);

    await grant(owner, 'promote');
    await owner.runUntilIdle();
    expect(tip('main')).toBe(specOf(owner, 'b').commit);
    expect(recordAt(owner, 'promotion/merge/2')).toMatchObject({ by: 'grant', authority: { grant: 'promote' } });
  });

  test('a promote grant must cover the risk and every path of what it carries', async () => {
    commitOn('ready-for-main', { NOTES: 'by hand\n' });
    await expect(promoteBy('grant')).rejects.toThrow('promote does not cover default risk');
    const file = await grant(owner, 'promote', { risk: 'low,default' });
    await expect(promoteBy('grant')).rejects.toThrow('promote does not cover NOTES');
    rmSync(file);
  });

  test.each(['ready-for-main', 'main'])('the tests and the review are void if %s moves', async (branch) => {
    let main = tip('main');
    const move = () => {
      commitOn(branch, { [`src/on-${branch}`]: 'late\n' });
      main = tip('main');
    };
    await expect(promoteBy('owner', move)).rejects.toThrow(`${branch} has moved meanwhile`);
    expect(tip('main')).toBe(main);
  });

  test('a main that moved on its own is brought into ready-for-main through the tests', async () => {
    const parents = [tip('ready-for-main'), tip('main')];
    await owner.runUntilIdle();
    expect([tip('ready-for-main^1'), tip('ready-for-main^2')]).toEqual(parents);
    expect(recordAt(owner, 'upkeep/checks/1')).toMatchObject({ commit: tip('ready-for-main'), verdict: 'passed' });
    expect(await promoteBy('owner')).toMatchObject({ state: 'promoted', commit: tip('ready-for-main') });
    expect(tip('main')).toBe(tip('ready-for-main'));
  });

  test('a veto stands for that diff, and is not asked for again', async () => {
    const main = tip('main');
    commitOn('ready-for-main', { 'src/bad': 'VETO\n' });
    await expect(promoteBy('owner')).rejects.toThrow('fault F1');
    const held = examinations();
    owner.configure({ ...SHOP_CONFIG, policy: { ...SHOP_CONFIG.policy, known_failing: ['unrelated'] } });
    const { exitCode, stderr } = await owner.try('promote');
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining('It stands until a branch moves')]);
    expect([examinations(), tip('main')]).toEqual([held, main]);
  });

  test('failing tests promote nothing', async () => {
    const main = tip('main');
    commitOn('ready-for-main', { 'src/bad': 'CLAIM\n', 'src/worse': 'CLAIM\n' });
    await expect(promoteBy('owner')).rejects.toThrow('The tests fail on');
    expect(tip('main')).toBe(main);
  });

  test('tests that never end give no verdict at the deadline, and promote nothing', async () => {
    const main = tip('main');
    const policy = { ...SHOP_CONFIG.policy, test: 'echo BEGAN; sleep 3600' };
    owner.configure({ ...SHOP_CONFIG, policy, limits: { timeout: '10s' } });
    const { exitCode, stderr } = await owner.try('promote');
    owner.configure(SHOP_CONFIG);
    const record = `promotion/checks/${examinations()}`;
    expect(execSync(`grep -rh BEGAN ${join(owner.home, 'records', record, 'tests')}`).toString()).toBe('BEGAN\n');
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining('ran past limits.timeout')]);
    expect([recordAt(owner, record).verdict, tip('main')]).toEqual(['unanswered', main]);
  });

  test('a main that fails with ready-for-main, or conflicts, is left out and the owner is told once', async () => {
    const integration = commitOn('ready-for-main', { 'src/worse': 'fine\n' });
    commitOn('main', { 'src/mains': 'CLAIM\n' });
    await owner.runUntilIdle();
    await owner.runUntilIdle();
    const told = inStore(owner, (store) => store.entries({ subject: 'upkeep', type: 'reported' }));
    expect(told.map(({ data }) => data.message)).toEqual([expect.stringContaining('main cannot be brought into')]);
    commitOn('main', { 'src/bad': 'other\n' });
    await expect(promoteBy('owner')).rejects.toThrow('main conflicts with ready-for-main in src/bad');
    expect(tip('ready-for-main')).toBe(integration);
  });

  test('the home verifies', async () => {
    expect(await owner.try('verify')).toMatchObject({ exitCode: 0 });
  });
});
