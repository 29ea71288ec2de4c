import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { auditProblems, job, makeShop, specOf, stockOn } from '../landing/shop.js';
import { journalOf } from '../support/watch.js';

test('a spec whose launch failed goes on after a cancel, the mending and a retry', async () => {
  const owner = await makeShop();
  await owner.approve(job('a'));
  owner.repo.git('branch', '-m', 'trunk');
  expect((await owner.try('daemon', '--until-idle')).exitCode).toBe(3);
  await owner.relay('cancel', 'a');
  owner.repo.git('branch', '-m', 'main');
  expect(await owner.relay('retry', 'a')).toBe('a is queued.');
  await owner.runUntilIdle();
  expect(specOf(owner, 'a').state).toBe('passed');
});

test.each([
  ['its whole folder', '', ['daemon', '--until-idle'], 'passed'],
  ["a step's file", 'round-1/prompt.md', ['daemon', '--until-idle'], 'passed'],
  ['its whole folder', '', ['cancel', 'a'], 'cancelled'],
])('an attempt whose evidence lacks %s (%j) ends as lost under relay %j', async (_what, path, command, state) => {
  const owner = await makeShop({ limits: { attempts: 1 } });
  await owner.approve(job('a'));
  await owner.killedAt('after 3 step_finished', 'daemon', '--until-idle');
  expect(specOf(owner, 'a').state).toBe('running');
  rmSync(join(owner.home, 'evidence/a/1', path), { recursive: true });

  await owner.relay(...command);
  expect(journalOf(owner, 'a').filter(({ type }) => type === 'attempt_lost')).toMatchObject([{ data: { attempt: 1 } }]);
  expect([specOf(owner, 'a').state, await auditProblems(owner)]).toEqual([state, []]);
});

test('lost records and lost evidence of merged work do not stop the owner from promoting', async () => {
  const owner = await makeShop();
  owner.repo.git('switch', '-q', '--detach');
  for (const [id, lost] of [
    ['a', 'evidence/a'],
    ['b', 'records/promotion'],
  ]) {
    await owner.relay('run', owner.drop(job(id)), '--key', owner.key);
    await owner.relay('merge', id);
    rmSync(join(owner.home, lost), { recursive: true });
    await owner.relay('promote');
  }
  expect(stockOn(owner, 'main')).toEqual(['a', 'b', 'stock']);
  expect((await owner.try('verify')).exitCode).toBe(1);
});
