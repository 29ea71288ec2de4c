import { expect, test } from 'vitest';
import { summarySince } from '../../src/store/summary.js';
import { modelAgent, PRICES } from '../jobs/kinds.js';
import { configureShop, job, makeShop } from '../landing/shop.js';
import { answering, startModelServer } from '../support/model-server.js';
import { verdict } from '../support/scripted.js';
import { inStore } from '../support/watch.js';

test('status --since gives what landed, what it cost and what needs you, and of earlier work only what is still to merge', async () => {
  const owner = await makeShop({ limits: { attempts: 1 } });
  const usage = (usd: number) => ({ calls: 1, input_tokens: 900, output_tokens: 100, usd, unpriced_tokens: 0 });
  const spend = (usd: number) =>
    inStore(owner, (store) => store.append('thread:t', 'thread_spent', { usage: usage(usd) }));
  await owner.relay('run', owner.drop(job('early')), '--key', owner.key);
  spend(5);
  await owner.relay('merge', 'early');
  await owner.relay('run', owner.drop(job('old')), '--key', owner.key);
  const from = new Date();
  for (const spec of [job('landed'), job('ready'), job('idle', 'true')]) await owner.approve(spec);
  await owner.runUntilIdle();
  await owner.relay('merge', 'landed');
  spend(0.25);

  expect(inStore(owner, (store) => summarySince(store, from))).toMatchObject({
    merged: ['landed'],
    passed: ['ready', 'old'],
    attempts: { passed: 2, no_change: 1 },
    cost: { thread: usage(0.25) },
  });
  expect(await owner.relay('status', '--since', '12h')).toMatch(
    /Landed +landed: Stock landed\. \(not on main yet\)\s+early: .*To merge +ready.*old.*5 attempts: 4 passed, 1 no change.*\$5\.25.*NEEDS YOU\nidle/s,
  );
  expect(JSON.parse(await owner.relay('status', '--all', '--since', '1 day', '--json')).since.merged).toEqual([
    'landed',
    'early',
  ]);
  expect(await owner.try('status', '--since', '12')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('with its unit'),
  });

  await owner.relay('revert', 'landed');
  await owner.relay('promote', '--update-checkout');
  expect(inStore(owner, (store) => summarySince(store, from))).toMatchObject({
    merged: [],
    reverted: ['landed'],
    promotions: 1,
  });
});

test('the reviews of a train, a revert and a promotion are each booked to their own role', async () => {
  const owner = await makeShop();
  for (const id of ['a', 'b']) await owner.approve(job(id));
  await owner.runUntilIdle();
  const server = await startModelServer(() => ({ say: answering(verdict()) }));
  owner.env.ANTHROPIC_API_KEY = 'made-up-key-4471';
  configureShop(owner, { reviewer: modelAgent(server.url), prices: PRICES });
  await owner.relay('merge', '--all');
  await owner.relay('revert', 'b');
  await owner.relay('promote', '--update-checkout');
  const once = { calls: 1, usd: 0.2 };
  expect(JSON.parse(await owner.relay('status', '--since', '1h', '--json')).since.cost).toMatchObject({
    train: once,
    revert: once,
    promotion: once,
  });
});

test('with no daemon, status sees that main was reset, and a later daemon tells of no work that was dismissed', async () => {
  const owner = await makeShop();
  owner.repo.commit({ 'src/secret': 'Oops.\n' });
  for (const id of ['kept', 'dismissed']) await owner.relay('run', owner.drop(job(id)), '--key', owner.key);
  await owner.relay('dismiss', 'dismissed');
  await owner.runUntilIdle();
  expect(owner.notices().map(({ about }) => about)).toEqual(['kept']);

  await owner.relay('merge', 'kept');
  owner.repo.git('reset', '-q', '--hard', 'HEAD~');
  expect(await owner.needs()).toMatchObject([{ code: 'history_rewritten', commands: ['relay rebuild'] }]);
});
