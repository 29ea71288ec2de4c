import { expect, test } from 'vitest';
import { briefOf, greenRepo, plannerOf, program, sliceSpec } from '../../planning/planner.js';
import { startDashboard } from '../../support/dashboard.js';
import { answering, runsOnce, startModelServer } from '../../support/model-server.js';
import { FIX_ADD } from '../../support/repo.js';
import { verdict } from '../../support/scripted.js';
import { writeFiles } from '../../support/temp.js';
import { inStore, until } from '../../support/watch.js';
import { ownerWithVendors, vendorAgent } from '../support/vendors.js';

/** A CLI may sit out so short a limit, but only twice. */
const LIMITED = { status: 429, headers: { 'retry-after': '1' } };
const LIMITED_FOR_AN_HOUR = { status: 429, headers: { 'retry-after': '3600' } };
const entriesOf = (owner, type) => inStore(owner, (store) => store.entries({ type }));

/** Interrupts a command once it has said that it waits. */
async function interruptedInDelay(owner, ...args) {
  const planning = owner.try(...args);
  let said = '';
  planning.stderr.on('data', (chunk) => {
    said += chunk;
  });
  await until(() => said.includes('Relay tries again at'));
  planning.kill('SIGINT');
  return planning;
}

test('a plan waits out a rate limit and an outage, shows those runs in its chain, and gives up at the cap', async () => {
  const plan = { status: 'planned', goal: 'Add one.', done: ['It loads.'], spec: sliceSpec('one') };
  const delays = () => entriesOf(owner, 'plan_delayed');
  const server = await startModelServer((call) =>
    call.prompt.includes('Doomed')
      ? { status: 500 }
      : ([LIMITED, { status: 500 }][delays().length] ?? runsOnce(answering(plan))(call)),
  );
  const limits = { interruptions: 0, outage: '1s' };
  const owner = await ownerWithVendors({ planner: vendorAgent('claude', server), limits }, greenRepo());

  const { state, chain } = await program(owner, 'plan', 'One');
  expect(state).toBe('drafted');
  expect(chain.map(({ outcome }) => outcome)).toEqual(['delayed', 'delayed', expect.stringContaining('1 slice')]);
  expect(delays().map(({ data }) => data.delay.cause)).toEqual(['rate_limit', 'outage']);
  const [, ...reruns] = entriesOf(owner, 'plan_running');
  expect(reruns.map(({ at }, index) => at >= delays()[index].data.delay.until)).toEqual([true, true]);

  expect(await program(owner, 'plan', 'Doomed')).toMatchObject({
    state: 'blocked',
    reason: expect.stringContaining('500'),
    chain: [{ outcome: 'delayed' }, { outcome: 'stopped' }],
  });
  await owner.relay('verify');
});

test("`continue` ends a brief reviewer's long wait, which a daemon leaves alone", async () => {
  const delays = () => entriesOf(owner, 'plan_delayed');
  const server = await startModelServer((call) =>
    delays().length < 2
      ? LIMITED_FOR_AN_HOUR
      : runsOnce(answering(verdict({ criteria: entriesOf(owner, 'plan_reviewed').length === 0 ? 5 : 1 })))(call),
  );
  const planner = plannerOf(['', briefOf([{ spec: sliceSpec('one') }, { spec: sliceSpec('two') }])]);
  const owner = await ownerWithVendors({ planner, reviewer: vendorAgent('claude', server) }, greenRepo());

  const { stdout, stderr } = await interruptedInDelay(owner, 'plan', 'Modules');
  expect(stdout).toContain('modules is queued');
  expect(stderr).toContain('429');
  const dashboard = await startDashboard(owner);
  const headers = { authorization: `Bearer ${dashboard.searchParams.get('token')}` };
  expect(await (await fetch(dashboard.origin, { headers })).text()).toMatch(/plans\/modules.*Relay tries again at/s);
  await owner.runUntilIdle();
  expect(entriesOf(owner, 'plan_running')).toHaveLength(2);

  await interruptedInDelay(owner, 'program', 'continue', 'modules');
  expect(delays()).toHaveLength(2);
  await owner.relay('program', 'continue', 'modules');
  // That would have opened a new budget of rounds and money.
  expect(entriesOf(owner, 'plan_continued')).toEqual([]);
  const { state, chain } = await program(owner, 'program', 'show', 'modules');
  expect(state).toBe('drafted');
  expect(chain.slice(1).map(({ about, outcome }) => `${about} ${outcome}`)).toEqual([
    'brief delayed',
    'brief delayed',
    'brief pass',
    'coverage pass',
  ]);
});

test('both driven seats of a thread wait out a rate limit', async () => {
  const delays = () => entriesOf(owner, 'thread_delayed');
  const seat = (earlier, command) =>
    startModelServer((call) => (delays().length === earlier ? LIMITED : runsOnce(command)(call)));
  const owner = await ownerWithVendors({
    worker: vendorAgent('claude', await seat(0, FIX_ADD)),
    reviewer: vendorAgent('codex', await seat(1, answering(verdict()))),
    limits: { interruptions: 0 },
  });
  await owner.relay('thread', 'new', 'add', '--drive', 'both', '--goal', 'Add.');
  await owner.runUntilIdle();

  expect(delays()).toHaveLength(2);
  const [, second, , fourth] = entriesOf(owner, 'thread_driving');
  expect([second, fourth].map(({ at }, index) => at >= delays()[index].data.delay.until)).toEqual([true, true]);
  await owner.relay('thread', 'close', 'add', '--as', 'owner');
  await owner.relay('verify');
});

test('`thread wait` waits out an outage, and `thread show` tells of a wait', async () => {
  const delays = () => entriesOf(owner, 'thread_delayed');
  const worker = await startModelServer((call) => (delays().length === 0 ? { status: 500 } : runsOnce(FIX_ADD)(call)));
  const reviewer = await startModelServer(() => LIMITED_FOR_AN_HOUR);
  const owner = await ownerWithVendors({
    worker: vendorAgent('claude', worker),
    reviewer: vendorAgent('codex', reviewer),
  });
  await owner.relay('thread', 'new', 'add', '--drive', 'both', '--goal', 'Add.');
  const waiting = owner.try('thread', 'wait', 'add');
  await until(() => delays().length === 2);
  waiting.kill('SIGINT');
  await waiting;

  expect(delays().map(({ data }) => data.delay.cause)).toEqual(['outage', 'rate_limit']);
  expect(await owner.relay('thread', 'show', 'add')).toMatch(/reviewer's turn.*429.*Relay tries again at/s);
});

test('`relay review` ends at a rate limit, and says why', async () => {
  const server = await startModelServer(() => LIMITED_FOR_AN_HOUR);
  const owner = await ownerWithVendors({ reviewer: vendorAgent('codex', server) });
  writeFiles(owner.repo.dir, { 'src/add.js': 'exports.add = (a, b) => a + b;\n' });
  expect(await owner.try('review')).toMatchObject({ failed: true, stderr: expect.stringContaining('429') });
  expect(server.calls.length).toBeGreaterThan(0);
});
