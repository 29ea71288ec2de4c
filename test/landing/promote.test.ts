import { execSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { runJob } from '../../src/jobs/run-job.js';
import { type By, openLanding } from '../../src/landing/context.js';
import { examinationJob } from '../../src/landing/examination-job.js';
import { pendingExaminations } from '../../src/landing/examination-state.js';
import { pollDeliveries } from '../../src/landing/poll.js';
import { promote } from '../../src/landing/promote.js';
import { setPaused } from '../../src/store/pause.js';
import type { Owner } from '../support/owner.js';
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

test('a linter that passes on main must pass on what is promoted, and one that main fails holds nothing up', async () => {
  const suites = [{ name: 'types', test: '! grep -r MISTYPED src', lint: true }];
  const owner = await makeShop({ policy: { ...SHOP_CONFIG.policy, suites } });
  owner.repo.git('branch', '-f', 'ready-for-main', 'main');
  commitOn(owner, 'ready-for-main', { 'src/a': 'MISTYPED\n' });
  expect((await owner.try('promote')).stderr).toContain('The suite types exited with status 1.');
  expect(stockOn(owner, 'main')).toEqual(['stock']);

  commitOn(owner, 'ready-for-main', { 'src/a': 'mended\n' });
  commitOn(owner, 'main', { 'src/b': 'MISTYPED\n' });
  await owner.relay('promote');
  expect(stockOn(owner, 'main')).toEqual(['a', 'b', 'stock']);
  expect(await owner.try('verify')).toMatchObject({ exitCode: 0 });
});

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
    commitOn(owner, 'ready-for-main', { NOTES: 'by hand\n' });
    await expect(promoteBy('grant')).rejects.toThrow('promote does not cover default risk');
    const file = await grant(owner, 'promote', { risk: 'low,default' });
    await expect(promoteBy('grant')).rejects.toThrow('promote does not cover NOTES');
    rmSync(file);
  });

  test.each(['ready-for-main', 'main'])('the tests and the review are void if %s moves', async (branch) => {
    let main = tip('main');
    const move = () => {
      commitOn(owner, branch, { [`src/on-${branch}`]: 'late\n' });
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
    commitOn(owner, 'ready-for-main', { 'src/bad': 'VETO\n' });
    await expect(promoteBy('owner')).rejects.toThrow('fault F1');
    const held = examinations();
    configureShop(owner, { policy: { ...SHOP_CONFIG.policy, known_failing: ['unrelated'] } });
    const { exitCode, stderr } = await owner.try('promote');
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining('It stands until a branch moves')]);
    expect([examinations(), tip('main')]).toEqual([held, main]);
  });

  test('failing tests promote nothing', async () => {
    const main = tip('main');
    commitOn(owner, 'ready-for-main', { 'src/bad': 'CLAIM\n', 'src/worse': 'CLAIM\n' });
    await expect(promoteBy('owner')).rejects.toThrow('The tests fail on');
    expect(tip('main')).toBe(main);
  });

  test('tests that never end give no verdict at the deadline, and promote nothing', async () => {
    const main = tip('main');
    const policy = { ...SHOP_CONFIG.policy, test: 'echo BEGAN; sleep 3600' };
    configureShop(owner, { policy, limits: { timeout: '6s' } });
    const { exitCode, stderr } = await owner.try('promote');
    configureShop(owner);
    const record = `promotion/checks/${examinations()}`;
    expect(execSync(`grep -rh BEGAN ${join(owner.home, 'records', record, 'tests')}`).toString()).toBe('BEGAN\n');
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining('ran past limits.timeout')]);
    expect([recordAt(owner, record).verdict, tip('main')]).toEqual(['unanswered', main]);
  });

  test('a main that fails with ready-for-main, or conflicts, is left out and the owner is told once', async () => {
    const integration = commitOn(owner, 'ready-for-main', { 'src/worse': 'fine\n' });
    commitOn(owner, 'main', { 'src/mains': 'CLAIM\n' });
    await owner.runUntilIdle();
    await owner.runUntilIdle();
    expect(owner.notices().filter(({ message }) => message.includes('main cannot be brought into'))).toHaveLength(1);
    commitOn(owner, 'main', { 'src/bad': 'other\n' });
    await expect(promoteBy('owner')).rejects.toThrow('main conflicts with ready-for-main in src/bad');
    expect(tip('ready-for-main')).toBe(integration);
  });

  test('the home verifies', async () => {
    expect(await owner.try('verify')).toMatchObject({ exitCode: 0 });
  });
});

test.each([
  ['Running the tests', false],
  ['Reviewing', true],
])('after a pause at "%s", no reviewer starts and main stays, until the owner resumes', async (moment, reviewed) => {
  const owner = await makeShop();
  owner.repo.git('switch', '-q', '--detach');
  await grant(owner, 'launch,merge');
  owner.drop(job('a'));
  await owner.runUntilIdle();
  await grant(owner, 'promote');
  await inRuntime(owner, async (runtime) => {
    const { signal } = new AbortController();
    await pollDeliveries(runtime, signal);
    const tell = (news: string) => news.startsWith(moment) && setPaused(runtime.store, true);
    await runJob(runtime, examinationJob(runtime, pendingExaminations(runtime.store)[0], tell), { signal });
    // As if the daemon had been looking at the branches just then.
    await pollDeliveries(runtime, signal);
  });
  await owner.runUntilIdle();
  const ran = (path: string) => existsSync(join(owner.home, 'records/promotion/checks/1', path));
  expect([ran('tests'), ran('review'), stockOn(owner, 'main')]).toEqual([true, reviewed, ['stock']]);

  await owner.relay('resume');
  await owner.runUntilIdle();
  expect(stockOn(owner, 'main')).toEqual(['a', 'stock']);
});
