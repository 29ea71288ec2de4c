import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agentProblems } from '../../src/audit/agents.js';
import { auditProblems, commitOn, configureShop, job, makeShop, SHOP_CONFIG } from '../landing/shop.js';
import { commandAgent } from '../support/owner.js';

const named = (name: string, { run }) => commandAgent(`echo I-AM-${name}; ${run}`);
const settings = (name: string, timeout: string) => ({
  worker: named(`${name}-WORKER`, SHOP_CONFIG.worker),
  reviewer: named(`${name}-REVIEWER`, SHOP_CONFIG.reviewer),
  limits: { timeout, attempts: 1 },
});

async function interruptedThenSwapped() {
  const owner = await makeShop(settings('OLD', '1h'));
  await owner.approve(job('a'));
  expect((await owner.killedAt('after 1 step_finished', 'daemon', '--until-idle')).signal).toBe('SIGKILL');
  configureShop(owner, settings('NEW', '2h'));
  return owner;
}

function whoRan(owner, attempt: number) {
  const logs = ['transcript.log', 'review/run-1/transcript.log'].map((name) =>
    owner.evidence(`a/${attempt}/round-1/${name}`),
  );
  return logs.map((log) => /I-AM-(.*)/.exec(log)[1]);
}

test('an interrupted attempt goes on with the agents and limits of its launch, and verify checks that', async () => {
  const owner = await interruptedThenSwapped();
  await owner.runUntilIdle();
  expect(whoRan(owner, 1)).toEqual(['OLD-WORKER', 'OLD-REVIEWER']);
  expect(await auditProblems(owner)).toEqual([]);

  const [launch, result] = [JSON.parse(owner.evidence('a/1/launch.json')), owner.result('a/1')];
  const problemsIf = (change: object) => agentProblems({ ...launch, ...change }, result).join(' ');
  expect(problemsIf({ reviewer: launch.worker })).toContain('the reviewer that ran is not the one');
  expect(problemsIf({ worker: launch.reviewer })).toContain('the worker that ran is not the one');
  expect(problemsIf({ reviewer: 'none' })).toContain('the launch names none');
  expect(problemsIf({ limits: { ...launch.limits, tokens: 1 } })).toContain('other limits');
});

test('where the settings of its launch are gone, the new ones get an attempt of their own, free of charge', async () => {
  const owner = await interruptedThenSwapped();
  rmSync(join(owner.home, 'run/settings/a.1.json'));
  await owner.runUntilIdle();
  expect([owner.result('a/1').outcome, owner.result('a/2').outcome]).toEqual(['interrupted', 'passed']);
  expect(whoRan(owner, 2)).toEqual(['NEW-WORKER', 'NEW-REVIEWER']);
  expect(await auditProblems(owner)).toEqual([]);
});

test('a rebuild names the worker that made its change, not one that never ran', async () => {
  const owner = await makeShop(settings('OLD', '1h'));
  await owner.relay('run', owner.drop(job('a')), '--key', owner.key);
  commitOn(owner, 'main', { 'src/later': 'later\n' });
  configureShop(owner, settings('NEW', '1h'));
  await owner.relay('merge', 'a');
  const { worker, seed } = JSON.parse(await owner.relay('show', 'a/2', '--json'));
  expect([worker, seed.worker]).toEqual(Array(2).fill(settings('OLD', '1h').worker));
});
