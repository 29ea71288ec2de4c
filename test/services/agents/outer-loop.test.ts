import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { greenRepo, program, sliceSpec } from '../../planning/planner.js';
import { answering, runsOnce, startModelServer } from '../../support/model-server.js';
import { makeOwner } from '../../support/owner.js';
import { FIX_ADD } from '../../support/repo.js';
import { verdict } from '../../support/scripted.js';
import { writeFiles } from '../../support/temp.js';
import { inStore, until } from '../../support/watch.js';
import { VENDOR_ENV, vendorAgent } from '../support/vendors.js';

test('Claude Code plans, sandboxed on the base', async () => {
  const plan = { status: 'planned', goal: 'Add one.', done: ['It loads.'], spec: sliceSpec('one') };
  const server = await startModelServer(runsOnce(`ls test; ${answering(plan)}`));
  const owner = await makeOwner({ planner: vendorAgent('claude', server) }, greenRepo());
  Object.assign(owner.env, VENDOR_ENV);

  const { state, folder, chain } = await program(owner, 'plan', 'Add a module named one');
  expect(state).toBe('drafted');
  expect(readFileSync(`${folder}/one.yaml`, 'utf8')).toContain('test/one.test.js');
  expect(chain).toMatchObject([
    { role: 'planner', agent: expect.stringContaining('claude'), usage: { calls: server.calls.length } },
  ]);
  const { prompt, results } = server.calls.findLast(({ chore }) => !chore);
  expect([prompt, results[0]]).toEqual([
    expect.stringContaining('Add a module named one'),
    expect.stringContaining('start.test.js'),
  ]);
});

test('Codex gives `relay review` its verdict on the working tree', async () => {
  const answer = verdict({ blockers: ['F1'] });
  const server = await startModelServer(runsOnce(`cat /relay/repo/src/add.js; ${answering(answer)}`));
  const owner = await makeOwner({ reviewer: vendorAgent('codex', server) });
  Object.assign(owner.env, VENDOR_ENV);
  writeFiles(owner.repo.dir, { 'src/add.js': '// UNCOMMITTED\n' });

  expect(await owner.try('review', '--goal', 'add() adds.')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('fault F1'),
  });
  expect(server.calls.at(-1).results[0]).toContain('UNCOMMITTED');
});

const LIMITED = { status: 429, headers: { 'retry-after': '11' } };
const entriesOf = (owner, type) => inStore(owner, (store) => store.entries({ type }));

test('a plan waits out a rate limit and an outage, here or in a daemon, and gives up at the cap', async () => {
  const plan = { status: 'planned', goal: 'Add one.', done: ['It loads.'], spec: sliceSpec('one') };
  const delays = () => entriesOf(owner, 'plan_delayed');
  const server = await startModelServer((call) =>
    call.prompt.includes('Doomed')
      ? { status: 500 }
      : ([LIMITED, { status: 500 }][delays().length] ?? runsOnce(answering(plan))(call)),
  );
  const limits = { interruptions: 0, infra_retries: 1 };
  const owner = await makeOwner({ planner: vendorAgent('claude', server), limits }, greenRepo());
  Object.assign(owner.env, VENDOR_ENV);

  const planning = owner.try('plan', 'One');
  let said = '';
  planning.stderr.on('data', (chunk) => {
    said += chunk;
  });
  await until(() => said.includes('Relay tries again at'));
  planning.kill('SIGINT');
  expect((await planning).stdout).toContain('one is planning');
  expect(said).toContain('429');
  await owner.runUntilIdle();
  expect((await program(owner, 'program', 'show', 'one')).state).toBe('drafted');
  expect(delays().map(({ data }) => data.delay.cause)).toEqual(['rate_limit', 'infra']);
  const [, ...reruns] = entriesOf(owner, 'plan_running');
  expect(reruns.map(({ at }, index) => at >= delays()[index].data.delay.until)).toEqual([true, true]);

  expect(await program(owner, 'plan', 'Doomed')).toMatchObject({
    state: 'blocked',
    reason: expect.stringContaining('500'),
  });
  expect(entriesOf(owner, 'plan_running').filter(({ subject }) => subject === 'plan:doomed')).toHaveLength(2);
  await owner.relay('verify');
});

test('both driven seats of a thread wait out a rate limit', async () => {
  const delays = () => entriesOf(owner, 'thread_delayed');
  const seat = (earlier, command) =>
    startModelServer((call) => (delays().length === earlier ? LIMITED : runsOnce(command)(call)));
  const owner = await makeOwner({
    worker: vendorAgent('claude', await seat(0, FIX_ADD)),
    reviewer: vendorAgent('codex', await seat(1, answering(verdict()))),
    limits: { interruptions: 0 },
  });
  Object.assign(owner.env, VENDOR_ENV);
  await owner.relay('thread', 'new', 'add', '--drive', 'both', '--goal', 'Add.');
  await owner.runUntilIdle();

  expect(delays()).toHaveLength(2);
  const [, second, , fourth] = entriesOf(owner, 'thread_driving');
  expect([second, fourth].map(({ at }, index) => at >= delays()[index].data.delay.until)).toEqual([true, true]);
  await owner.relay('thread', 'close', 'add', '--as', 'owner');
  await owner.relay('verify');
});
