import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { requestPlan } from '../../src/planning/request.js';
import { planOf } from '../jobs/kinds.js';
import { inRuntime, job, makeShop, saying } from '../landing/shop.js';
import { briefOf, greenRepo, PASSES_ANYTHING, plannerOf, program, sliceSpec } from '../planning/planner.js';
import { commandAgent, makeOwner } from '../support/owner.js';
import { tempDir } from '../support/temp.js';
import { inStore, until } from '../support/watch.js';

test('a pause lets the running agent of a plan and of a thread finish, and starts no other until `relay resume`', async () => {
  const gate = tempDir();
  chmodSync(gate, 0o755);
  const held = (run) => commandAgent(`until [ -f ${gate}/open ]; do sleep 0.1; done\n${run}`);
  const planner = held(plannerOf(['', briefOf([{ spec: sliceSpec('one') }])]).run);
  const agents = { planner, worker: held('echo new >notes.txt'), reviewer: PASSES_ANYTHING };
  const owner = await makeOwner({ ...agents, sandbox: { mounts: [gate] } }, greenRepo());
  const counts = (...types) => inStore(owner, (store) => types.map((type) => store.entries({ type }).length));
  await owner.killedAt('after 1 plan_requested', 'plan', 'One');
  await owner.relay('thread', 'new', 'notes', '--drive', 'both', '--goal', 'Add notes.');

  const daemon = owner.runUntilIdle();
  await until(() => counts('plan_running', 'thread_driving').every(Boolean));
  await owner.relay('pause');
  writeFileSync(join(gate, 'open'), '');
  await daemon;
  expect(counts('plan_running', 'plan_proposed', 'thread_driving', 'thread_turn')).toEqual([1, 1, 1, 1]);

  await owner.relay('resume');
  await owner.runUntilIdle();
  expect((await program(owner, 'program', 'show', 'one')).state).toBe('drafted');
  await owner.relay('thread', 'close', 'notes', '--as', 'owner');
});

test('attempts, plans and threads share one limit on concurrency', async () => {
  const owner = await makeShop({
    concurrency: 1,
    planner: saying(planOf('one')),
    worker: commandAgent('echo full >src/stock'),
  });
  await owner.approve(job('a'));
  await inRuntime(owner, (runtime) => requestPlan(runtime, 'p'));
  await owner.relay('thread', 'new', 't', '--drive', 'both', '--goal', 'Stock it.');
  await owner.runUntilIdle();

  const begins = ['attempt_started', 'plan_running', 'thread_driving'];
  const ends = ['attempt_finished', 'plan_proposed', 'thread_turn'];
  const types = inStore(owner, (store) => store.entries({}).map(({ type }) => type));
  const edges = types.flatMap((type) => (begins.includes(type) ? '(' : ends.includes(type) ? ')' : []));
  expect(edges.join('')).toBe('()()()()');
});
