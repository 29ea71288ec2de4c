import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { auditProblems, grant, job, makeShop, specOf } from '../landing/shop.js';
import { startDaemon, until, untilLogged } from '../support/watch.js';

test('a spec is dismissed in any state, for good, and its evidence stays', async () => {
  const owner = await makeShop({ limits: { attempts: 1 } });
  await grant(owner, 'launch');
  writeFileSync(join(owner.home, 'inbox/invalid.yaml'), 'id: invalid\n');
  owner.drop(job('unapproved', undefined, { risk: 'high' }));
  owner.drop(job('waiting', undefined, { depends_on: ['nobody'] }));
  owner.drop(job('failed', 'true'));
  owner.drop(job('blocked', `echo '{"status":"blocked","question":"Which?"}' >$RELAY_OUTPUT`));
  for (const id of ['passed', 'merged', 'cancelled']) owner.drop(job(id));
  await owner.runUntilIdle();
  await owner.relay('merge', 'merged');
  await owner.relay('cancel', 'cancelled');
  owner.drop(job('running', 'echo BEGUN; sleep 3600'));
  const daemon = startDaemon(owner);
  await untilLogged(owner, 'running/1/round-1/transcript.log', 'BEGUN');
  await owner.relay('pause');
  owner.drop(job('queued'));
  await until(() => specOf(owner, 'queued'));

  const states = 'invalid unapproved waiting failed blocked passed cancelled running queued merged'.split(' ');
  expect(states.map((id) => specOf(owner, id).state)).toEqual(states);
  for (const id of states) await owner.relay('dismiss', id);
  daemon.process.kill();
  await daemon.process;
  await owner.relay('resume');
  await owner.runUntilIdle();
  expect(states.map((id) => specOf(owner, id).state)).toEqual([...Array(9).fill('cancelled'), 'merged']);
  expect([await owner.needs(), await auditProblems(owner)]).toEqual([[], []]);
  expect(['failed/1', 'passed/1'].map((attempt) => owner.result(attempt).outcome)).toEqual(['no_change', 'passed']);

  writeFileSync(join(owner.home, 'inbox/invalid.yaml'), 'id: invalid\ngoal: Another try.\n');
  expect(await owner.needs()).toMatchObject([{ subject: 'spec:invalid', code: 'invalid' }]);
});
