import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Owner } from '../support/owner.js';
import { auditProblems, commitOn, grant, job, makeShop, specOf, stockOn } from './shop.js';

const codesOf = async (owner: Owner) => (await owner.needs()).map(({ code }) => code);
const statesOf = (owner: Owner, ...ids: string[]) => ids.map((id) => specOf(owner, id).state);
const tipsOf = (owner: Owner) => owner.repo.git('rev-parse', 'main', 'ready-for-main');

async function land(owner: Owner, ...ids: string[]) {
  for (const id of ids) owner.drop(job(id));
  await owner.runUntilIdle();
}

const grantLanding = (owner: Owner) => grant(owner, 'merge,promote', { risk: 'low,default' });
const revokeLanding = (owner: Owner) => rmSync(join(owner.home, 'grants/merge-promote.grant'));

/** Everything that is dropped into it lands on main by itself. */
async function unattendedShop() {
  const owner = await makeShop();
  owner.repo.git('switch', '-q', '--detach');
  await grant(owner, 'launch');
  await grantLanding(owner);
  return owner;
}

test('a file that the owner rebases out of main stops all landing, and never comes back', async () => {
  const owner = await unattendedShop();
  const leak = commitOn(owner, 'main', { 'src/leak': 'secret\n' });
  await land(owner, 'promoted');
  revokeLanding(owner);
  await land(owner, 'merged');
  await owner.relay('merge', 'merged');
  commitOn(owner, 'ready-for-main', { 'src/mine': 'by hand\n' });
  await land(owner, 'passed');
  expect(stockOn(owner, 'main')).toEqual(['leak', 'promoted', 'stock']);

  owner.repo.git('rebase', '-q', '--onto', `${leak}^`, leak, 'main');
  owner.repo.git('switch', '-q', '--detach');
  const tips = tipsOf(owner);
  await grantLanding(owner);
  await land(owner, 'queued');
  for (const command of [['merge', 'passed'], ['promote']])
    expect(await owner.try(...command)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('relay rebuild'),
    });
  expect([tipsOf(owner), specOf(owner, 'queued').attempts]).toEqual([tips, 0]);
  expect(await codesOf(owner)).toContain('history_rewritten');

  await owner.relay('rebuild');
  await owner.runUntilIdle();
  expect(stockOn(owner, 'main')).toEqual(['merged', 'mine', 'passed', 'promoted', 'queued', 'stock']);
  expect(owner.repo.git('log', '--format=%h', 'main', 'ready-for-main', '--', 'src/leak')).toBe('');
  expect(statesOf(owner, 'promoted', 'merged', 'passed', 'queued')).toEqual(Array(4).fill('merged'));
  expect([await owner.needs(), await auditProblems(owner)]).toEqual([[], []]);
  // Two of them passed a second time, on the new history.
  const passes = owner.notices().filter(({ event, about }) => event === 'passed' && about !== 'promotion');
  expect(passes.map(({ about }) => about).sort()).toEqual(['merged', 'passed', 'promoted', 'queued']);
});

test('a promotion that the owner undoes stays undone', async () => {
  const owner = await unattendedShop();
  const before = owner.repo.git('rev-parse', 'main');
  await land(owner, 'regretted');
  expect(stockOn(owner, 'main')).toEqual(['regretted', 'stock']);
  owner.repo.git('branch', '-f', 'main', before);
  await owner.runUntilIdle();
  expect([stockOn(owner, 'main'), await codesOf(owner)]).toEqual([['stock'], ['history_rewritten']]);

  expect(await owner.relay('rebuild')).toContain('regretted is cancelled');
  await land(owner, 'next');
  expect(stockOn(owner, 'main')).toEqual(['next', 'stock']);
});

test('`merged` follows ready-for-main, both ways, and a dependant waits for it', async () => {
  const owner = await makeShop();
  await grant(owner, 'launch,merge');
  await land(owner, 'a');
  const tip = owner.repo.git('rev-parse', 'ready-for-main');
  owner.repo.git('branch', '-f', 'ready-for-main', 'main');
  owner.drop(job('b', 'cp src/a src/b', { depends_on: ['a'] }));
  await owner.runUntilIdle();
  expect(specOf(owner, 'a')).toMatchObject({ state: 'cancelled', reason: expect.stringContaining('undone') });
  expect(specOf(owner, 'b')).toMatchObject({ state: 'waiting', attempts: 0 });

  owner.repo.git('branch', '-f', 'ready-for-main', tip);
  await owner.runUntilIdle();
  expect([statesOf(owner, 'a', 'b'), await owner.needs()]).toEqual([['merged', 'merged'], []]);
});

test('where ready-for-main holds nothing of its own, amending main stops nothing', async () => {
  const owner = await unattendedShop();
  await land(owner, 'a');
  revokeLanding(owner);
  commitOn(owner, 'main', { 'src/mine': 'typo\n' });
  await land(owner, 'b', 'unwanted');
  owner.repo.git('branch', '-D', 'relay/unwanted');
  owner.repo.git('branch', '-f', 'main', 'main^');
  commitOn(owner, 'main', { 'src/mine': 'right\n' });
  await grantLanding(owner);
  await owner.runUntilIdle();
  expect([stockOn(owner, 'main'), await codesOf(owner)]).toEqual([['a', 'b', 'mine', 'stock'], ['cannot_merge']]);
  expect(owner.repo.git('show', 'main:src/mine')).toBe('right');
});

test('a dropped file does not come back with work that had edited it', async () => {
  const owner = await unattendedShop();
  revokeLanding(owner);
  commitOn(owner, 'main', { 'src/leak': 'secret\n' });
  owner.drop(job('a', 'echo a >src/a; [ ! -f src/leak ] || echo more >>src/leak'));
  await owner.runUntilIdle();
  expect(owner.repo.git('show', 'relay/a:src/leak')).toBe('secret\nmore');
  owner.repo.git('branch', '-f', 'main', 'main^');
  await grantLanding(owner);
  await owner.runUntilIdle();
  expect(stockOn(owner, 'main')).toEqual(['a', 'stock']);
});

/** `a` has passed with no daemon, on a main whose last commit the owner will regret. */
async function passedOnLeak() {
  const owner = await makeShop();
  commitOn(owner, 'main', { 'src/leak': 'secret\n' });
  await owner.relay('run', owner.drop(job('a')), '--key', owner.key);
  return owner;
}

test('a promotion by squash that the owner undoes stays undone', async () => {
  const owner = await passedOnLeak();
  await owner.relay('merge', 'a');
  const before = commitOn(owner, 'main', { 'src/later': 'later\n' });
  owner.repo.git('switch', '-q', 'main');
  owner.repo.git('merge', '--squash', 'ready-for-main');
  commitOn(owner, 'main', {});
  expect(await owner.relay('promote')).toContain('has nothing that main lacks');
  owner.repo.git('branch', '-f', 'main', before);
  await grantLanding(owner);
  await owner.runUntilIdle();
  expect(await owner.relay('rebuild')).toContain('a is cancelled');
  await owner.runUntilIdle();
  expect(stockOn(owner, 'main')).toEqual(['later', 'leak', 'stock']);
});

test("a rebuild keeps the owner's commit at which a spec was found merged", async () => {
  const owner = await passedOnLeak();
  owner.repo.git('branch', 'ready-for-main', 'main');
  for (const name of ['a', 'mine']) commitOn(owner, 'ready-for-main', { [`src/${name}`]: `${name}\n` });
  expect(await owner.relay('merge', 'a')).toContain('already holds this change');
  owner.repo.git('branch', '-f', 'main', 'main^');
  await owner.relay('rebuild');
  expect(stockOn(owner, 'ready-for-main')).toEqual(['a', 'mine', 'stock']);
});

test('work that a rebuild could not merge again is a need until it is', async () => {
  const owner = await passedOnLeak();
  await owner.relay('merge', 'a');
  owner.repo.git('branch', '-D', 'relay/a');
  rmSync(join(owner.home, 'inbox/a.yaml'));
  owner.repo.git('branch', '-f', 'main', 'main^');
  expect((await owner.try('rebuild')).exitCode).toBe(1);
  expect(await owner.needs()).toMatchObject([{ code: 'awaits_merge', detail: expect.stringContaining('Put a.yaml') }]);
  owner.drop(job('a'));
  await owner.relay('merge', 'a');
  expect([stockOn(owner, 'ready-for-main'), await owner.needs()]).toEqual([['a', 'stock'], []]);
});

test('putting a branch back is enough with no daemon too', async () => {
  const owner = await passedOnLeak();
  await owner.relay('merge', 'a');
  await owner.runUntilIdle();
  const tip = owner.repo.git('rev-parse', 'ready-for-main');
  const run = () => owner.try('run', owner.drop(job('b', 'cp src/a src/b', { depends_on: ['a'] })), '--key', owner.key);
  owner.repo.git('branch', '-f', 'ready-for-main', 'main');
  expect([(await run()).exitCode, await codesOf(owner)]).toEqual([1, ['history_rewritten', 'dependency']]);
  owner.repo.git('branch', '-f', 'ready-for-main', tip);
  expect([(await run()).exitCode, statesOf(owner, 'a', 'b')]).toEqual([0, ['merged', 'passed']]);
});
