import { expect, test } from 'vitest';
import { modelAgent } from '../jobs/kinds.js';
import { startModelServer } from '../support/model-server.js';
import { commandAgent, makeOwner } from '../support/owner.js';
import { FIX_ADD } from '../support/repo.js';

const workerOf = (owner, attempt: string) => JSON.parse(owner.evidence(`${attempt}/launch.json`)).worker;

test('each failed attempt moves to the next worker, even after the same failure twice, and a spec may choose', async () => {
  const agents = { cheap: commandAgent('true cheap'), strong: commandAgent(FIX_ADD) };
  const owner = await makeOwner({ agents, worker: ['cheap', commandAgent('true middling'), 'strong'] });
  await owner.approve();
  expect(await owner.relay('check', owner.drop({ id: 'hard', worker: 'strong' }))).toMatch(/worker +strong/);
  await owner.approve({ id: 'hard', worker: 'strong' });
  await owner.runUntilIdle();

  expect(await owner.status()).toMatchObject({ state: 'passed', attempts: 3 });
  expect([1, 2, 3].map((attempt) => workerOf(owner, `fix-add/${attempt}`).run)).toEqual([
    'true cheap',
    'true middling',
    FIX_ADD,
  ]);
  expect(await owner.status('hard')).toMatchObject({ state: 'passed', attempts: 1 });
  await owner.relay('verify');
  owner.configure({ agents, worker: ['cheap', 'strong'], limits: { attempts: 1 } });
  expect(await owner.relay('doctor', '--quick')).toContain('not all of the 2 workers get a turn');
});

test('a spec cannot define an agent, and one that names an unknown agent waits for it', async () => {
  const agents = { strong: commandAgent(FIX_ADD) };
  const owner = await makeOwner({ agents });
  const refusal = async (worker) => (await owner.try('check', owner.drop({ worker }))).stderr;
  expect(await refusal(commandAgent('id'))).toContain('must be text');
  expect(await refusal('claude')).toMatch(/not among the `agents`.*Expected one of: strong/s);

  await owner.approve({ worker: 'strong' });
  owner.configure();
  await owner.try('daemon', '--until-idle');
  expect(await owner.needs()).toMatchObject([{ code: 'cannot_launch', detail: expect.stringContaining('"strong"') }]);
  owner.configure({ agents });
  await owner.runUntilIdle();
  expect(await owner.status()).toMatchObject({ state: 'passed', attempts: 1 });
});

test("a provider's long wait holds new launches, and ends when the owner turns to another agent", async () => {
  const server = await startModelServer(() => ({ status: 429, headers: { 'retry-after': '3600' } }));
  const owner = await makeOwner({ worker: modelAgent(server.url), concurrency: 1, limits: { attempts: 1 } });
  owner.env.ANTHROPIC_API_KEY = 'made-up-key-9901';
  await owner.approve();
  await owner.runUntilIdle();
  await owner.approve({ id: 'second' });
  await owner.runUntilIdle();
  expect([server.calls.length, (await owner.status('second')).attempts]).toEqual([1, 0]);

  owner.configure({ limits: { attempts: 1 } });
  await owner.runUntilIdle();
  expect([(await owner.status()).state, (await owner.status('second')).state]).toEqual(['passed', 'passed']);
});
