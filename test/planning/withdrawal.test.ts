import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findHome } from '../../src/config/home.js';
import { withRuntime } from '../../src/jobs/runtime.js';
import { writeDrafts } from '../../src/planning/drafts.js';
import { knownPlan, livePlans, record } from '../../src/planning/journal.js';
import { markedSleep } from '../sandbox/rig.js';
import { makeOwner } from '../support/owner.js';
import { inStore, processesWith, startDaemon, until } from '../support/watch.js';
import { briefOf, greenRepo, PASSES_ANYTHING, plannerOf, program, SLICE_WORKER, sliceSpec } from './planner.js';

function endlessAgent() {
  const { command, marker } = markedSleep();
  return { agent: { agent: 'command', run: command }, isAlive: () => processesWith(marker).length > 0 };
}

async function drafted() {
  const slices = [{ spec: sliceSpec('one'), checkpoint: 'Look at one.' }, { spec: sliceSpec('two') }];
  const agents = { planner: plannerOf(['', briefOf(slices)]), reviewer: PASSES_ANYTHING, worker: SLICE_WORKER };
  const owner = await makeOwner(agents, greenRepo());
  const { folder } = await program(owner, 'plan', 'Add one');
  return { owner, folder };
}

async function expectNothingBuilt(owner) {
  await owner.runUntilIdle();
  for (const id of ['one', 'two']) expect(await owner.status(id)).toMatchObject({ state: 'cancelled', attempts: 0 });
}

test('cancelling a plan stops its planner', async () => {
  const { agent, isAlive } = endlessAgent();
  const owner = await makeOwner({ planner: agent }, greenRepo());
  const planning = owner.try('plan', 'Add one', '--json');
  await until(isAlive);

  await owner.relay('program', 'cancel', 'add-one');
  const { exitCode, stdout } = await planning;
  expect([exitCode, JSON.parse(stdout).state, isAlive()]).toEqual([1, 'cancelled', false]);
  expect(inStore(owner, (store) => store.outbox.due(Date.now()))).toEqual([]);
  await owner.relay('verify');
});

test('limits.timeout stops a planner, and leaves the plan to the owner', async () => {
  const { agent, isAlive } = endlessAgent();
  const owner = await makeOwner({ planner: agent, limits: { timeout: '6s' } }, greenRepo());
  const planning = program(owner, 'plan', 'Add one');
  await until(isAlive);
  expect(await planning).toMatchObject({
    state: 'blocked',
    reason: expect.stringContaining('limits.timeout'),
    chain: [{ role: 'planner', outcome: 'stopped' }],
  });
  expect(isAlive()).toBe(false);
});

test('abandoning a thread stops the agent of its driven seat', async () => {
  const { agent, isAlive } = endlessAgent();
  const owner = await makeOwner({ worker: agent, reviewer: PASSES_ANYTHING });
  await owner.relay('thread', 'new', 't', '--drive', 'both', '--goal', 'Add.');
  startDaemon(owner);
  await until(isAlive);

  await owner.relay('thread', 'close', 't', '--as', 'owner', '--abandon');
  await until(() => !isAlive());
  expect(await program(owner, 'thread', 'status', 't')).toMatchObject({ state: 'abandoned' });
  await owner.relay('verify');
});

test('a review that is begun afresh stops the earlier one, which says why', async () => {
  const { agent, isAlive } = endlessAgent();
  const owner = await makeOwner({ reviewer: agent });
  const earlier = owner.try('review', 'src/add.js');
  await until(isAlive);

  owner.configure({ reviewer: PASSES_ANYTHING });
  await owner.relay('review', 'src/add.js', '--new');
  expect(await earlier).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('was closed') });
  expect(isAlive()).toBe(false);
});

test('what a step stores after a cancellation does not revive the plan', async () => {
  const { owner } = await drafted();
  await withRuntime(findHome(owner.home), async (runtime) => {
    const { store } = runtime;
    const seen = knownPlan(store, 'add-one');
    expect(livePlans(store)).toEqual([seen]);
    await owner.relay('program', 'cancel', 'add-one');

    record(store, 'add-one', { type: 'plan_spent', usage: seen.budget.spent });
    expect.soft(livePlans(store)).toEqual([]);
    await writeDrafts(runtime, seen);
    expect(knownPlan(store, 'add-one').phase).toBe('cancelled');
  });
});

test('a cancelled plan cannot be continued, and holds no slice', async () => {
  const { owner } = await drafted();
  const holds = () => inStore(owner, (store) => store.spec('two')?.holds.plan);
  expect(holds()).toBeTruthy();
  await owner.relay('program', 'cancel', 'add-one');
  const continued = await owner.try('program', 'continue', 'add-one');
  expect(continued).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('was cancelled') });
  expect(holds()).toBeFalsy();
});

test('slices that were signed while no daemon ran are cancelled with their plan', async () => {
  const { owner, folder } = await drafted();
  await owner.relay('approve', folder, '--key', owner.key);
  await owner.relay('program', 'cancel', 'add-one');
  await expectNothingBuilt(owner);
});

test('a plan that is cancelled while its approval waits for a yes gets no grant, and builds nothing', async () => {
  const { owner } = await drafted();
  const terminal = owner.onTerminal(['program', 'approve', 'add-one', '--key', owner.key], { reject: false });
  let shown = '';
  terminal.stdout.on('data', (chunk) => {
    shown += chunk;
  });
  await until(() => shown.includes('Sign 2 specs?'));
  await owner.relay('program', 'cancel', 'add-one');
  terminal.stdin.write('y\n');

  expect(await terminal).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('was cancelled') });
  expect(readdirSync(join(owner.home, 'grants'))).toEqual([]);
  await expectNothingBuilt(owner);
});
