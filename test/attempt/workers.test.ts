import { expect, test } from 'vitest';
import { shellQuote } from '../../src/model/text.js';
import { startModelServer } from '../support/model-server.js';
import { commandAgent, makeOwner } from '../support/owner.js';
import { FIX_ADD } from '../support/repo.js';
import { PASSING_REVIEWER } from '../support/scripted.js';
import { writeFiles } from '../support/temp.js';
import { journalOf } from '../support/watch.js';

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

async function ownerWith(config: object) {
  const owner = await makeOwner({ limits: { attempts: 1 }, ...config });
  owner.env.ANTHROPIC_API_KEY = 'made-up-key-9901';
  return owner;
}

/** Does `first`, and then calls its model until it is refused. */
function callingAgent(url: string, first = 'true') {
  const call = "fetch(process.env.RELAY_MODEL_URL + '/messages', { method: 'POST', body: '{\"model\":\"m\"}' })";
  const script = `(async () => { for (let reply; (reply = await ${call}).ok; ) await reply.text(); process.exit(1); })()`;
  return { agent: 'command', run: `${first}; node -e ${shellQuote(script)}`, api: 'anthropic', base_url: url };
}

const answersOnce = (then: object) => {
  let calls = 0;
  return startModelServer(() => (calls++ % 2 === 0 ? {} : then), { chores: false });
};

test("a provider's long wait holds only the specs that would call it, and another agent goes on from the work", async () => {
  const server = await answersOnce({ status: 429, headers: { 'retry-after': '3600' } });
  const agents = { local: commandAgent(FIX_ADD) };
  const owner = await ownerWith({ agents, worker: callingAgent(server.url, 'echo half >src/begun'), concurrency: 1 });
  await owner.approve();
  await owner.runUntilIdle();
  await owner.approve({ id: 'second' });
  await owner.approve({ id: 'elsewhere', worker: 'local' });
  await owner.runUntilIdle();
  expect([server.calls.length, (await owner.status('second')).attempts]).toEqual([2, 0]);
  expect(await owner.status('elsewhere')).toMatchObject({ state: 'passed' });

  owner.configure({ agents, limits: { attempts: 1 } });
  await owner.runUntilIdle();
  expect([(await owner.status()).state, (await owner.status('second')).state]).toEqual(['passed', 'passed']);
  expect(owner.repo.git('diff', '--name-only', 'main', 'relay/fix-add')).toBe('src/add.js\nsrc/begun');
});

test('a reviewer that must start afresh backs off, though its first call is answered each time', async () => {
  const server = await answersOnce({ status: 500 });
  const owner = await ownerWith({ reviewer: callingAgent(server.url), limits: { outage: '2s' } });
  await owner.approve();
  await owner.runUntilIdle();
  expect(journalOf(owner).flatMap(({ type, data }) => (type === 'suspended' ? data.try : []))).toEqual([1, 2]);
  expect(await owner.status()).toMatchObject({ state: 'blocked', reason: expect.stringContaining('limits.outage') });
});

test('submitted work that meets the cap in review is reviewed again when the cap is raised', async () => {
  const server = await startModelServer(() => ({}), { chores: false });
  const owner = await ownerWith({ reviewer: callingAgent(server.url), limits: { tokens: 2000 } });
  owner.repo.git('switch', '-c', 'by-hand');
  writeFiles(owner.repo.dir, { 'src/add.js': 'exports.add = (a, b) => b + a;\n' });
  owner.repo.git('commit', '-am', 'Add');
  await owner.approve();
  await owner.try('submit', 'fix-add', '--commit', 'by-hand');
  expect(owner.result().outcome).toBe('over_budget');

  owner.configure({ reviewer: PASSING_REVIEWER });
  await owner.runUntilIdle();
  expect(owner.repo.git('show', 'relay/fix-add:src/add.js')).toContain('b + a');
});
