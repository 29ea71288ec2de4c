import { expect, onTestFinished, test } from 'vitest';
import { modelAgent } from '../../jobs/kinds.js';
import { configureShop, grant, job, makeShop } from '../../landing/shop.js';
import {
  briefOf,
  greenRepo,
  PASSES_ANYTHING,
  plannerOf,
  program,
  SLICE_WORKER,
  sliceSpec,
} from '../../planning/planner.js';
import { shownTrains, startDashboard } from '../../support/dashboard.js';
import { startModelServer } from '../../support/model-server.js';
import { commandAgent, makeOwner } from '../../support/owner.js';
import { scriptedAgent } from '../../support/scripted.js';
import { inStore, processesWith, startDaemon, until, untilState } from '../../support/watch.js';
import { openPage } from './browser.js';

const rowOf = (page, name: string) =>
  page.locator('.rows > li', { has: page.getByRole('link', { name, exact: true }) });

test('plans and threads have pages that say whose turn it is and why, however old they are', async () => {
  const planner = plannerOf(
    ['Ask me', { status: 'blocked', question: 'Which modules?' }],
    ['', { status: 'planned', goal: 'Add one.', done: ['It loads.'], spec: sliceSpec('one') }],
  );
  const reviewer = scriptedAgent(({ env, verdict }) =>
    verdict(env.RELAY_STEP === 'accept' ? { blockers: ['F1'], limitations: ['It is half done.'] } : {}),
  );
  const owner = await makeOwner({ planner, reviewer, worker: SLICE_WORKER }, greenRepo());
  await owner.try('plan', 'Ask me');
  await owner.relay('plan', 'Add one');
  await owner.relay('program', 'approve', 'add-one', '--key', owner.key);
  await owner.runUntilIdle();
  owner.configure({ planner: commandAgent('sleep 600'), reviewer });
  const planning = owner.try('plan', 'Think long');
  onTestFinished(() => void planning.kill('SIGKILL'));
  await until(() => inStore(owner, (store) => store.last({ subject: 'plan:think-long', type: 'plan_running' })));
  inStore(owner, (store) => {
    for (let n = 0; n < 25; n += 1) {
      store.append(`plan:newer-${n}`, 'plan_requested', { request: 'Later.', base: '' });
      store.append(`plan:newer-${n}`, 'plan_cancelled', {});
    }
  });
  await owner.relay('thread', 'new', 'talk', '--as', 'maker', '--goal', 'Settle it.');

  const page = await openPage(await startDashboard(owner), '/');
  expect(await rowOf(page, 'ask-me').innerText()).toMatch(/Your turn\..*Which modules\?/s);
  expect(await rowOf(page, 'talk').innerText()).toContain(
    "The producer's turn (maker). No work has been handed over yet.",
  );
  expect(await rowOf(page, 'think-long').innerText()).toMatch(/^planning.*The planner's turn/s);
  planning.kill('SIGKILL');
  await rowOf(page, 'think-long').getByText('interrupted', { exact: true }).waitFor();
  expect(await program(owner, 'program', 'show', 'think-long')).toMatchObject({ state: 'interrupted', running: false });
  // A daemon ends the sandbox that the killed process left.
  await owner.relay('program', 'cancel', 'think-long');
  await owner.runUntilIdle();

  await page.getByRole('link', { name: 'Plans' }).click();
  await rowOf(page, 'add-one').getByRole('link').click();
  expect(await page.locator('main').innerText()).toMatch(
    /rejected.*Your turn\. The result was not accepted.*fault F1/s,
  );
  await page.getByRole('link', { name: 'Threads' }).click();
  await page.getByRole('link', { name: 'talk' }).click();
  expect(await page.locator('#heading').innerText()).toMatch(/Thread talk.*Settle it\..*producer's turn/s);
});

test('a thread is running only while the process that drives its agent lives', async () => {
  const agent = `sleep 600.${process.pid}`;
  const owner = await makeShop({ worker: commandAgent(`${agent}; true`) });
  await owner.relay('thread', 'new', 'talk', '--drive', 'both', '--goal', 'Stock it.');
  const page = await openPage(await startDashboard(owner), '/');
  const thread = rowOf(page, 'talk');
  expect(await thread.innerText()).toMatch(/^queued.*Its agent has not started yet/s);

  const daemon = startDaemon(owner);
  await until(() => processesWith(agent.replace(' ', '\0')).length > 0);
  await thread.getByText('running', { exact: true }).waitFor();
  daemon.process.kill('SIGKILL');
  await thread.getByText('interrupted', { exact: true }).waitFor();
  await thread.getByRole('link').click();
  expect(await page.locator('#heading').innerText()).toMatch(
    /^Thread talk\s+interrupted.*The producer's turn.*Relay was interrupted/s,
  );
  // A daemon ends the sandbox that the killed process left.
  await owner.relay('thread', 'close', 'talk', '--as', 'owner', '--abandon');
  await owner.runUntilIdle();
});

test('trains, the summary and the chart tell what landed and what failed', async () => {
  const owner = await makeShop({ limits: { attempts: 1 } });
  const specs = [
    job('first', 'echo CLAIM >src/first'),
    job('second'),
    job('clashes', 'echo CLAIM >src/clashes'),
    job('idle', 'true'),
    job('strays', 'touch elsewhere'),
    job('breaks', 'echo CLAIM | tee src/x >src/y'),
  ];
  for (const spec of specs) await owner.approve(spec);
  await owner.runUntilIdle();
  await owner.try('merge', 'first', 'second', 'clashes');

  const page = await openPage(await startDashboard(owner), '/');
  expect(await page.locator('#summary').innerText()).toMatch(/2 landed.*3 of 6 passed.*second.*first/s);
  const colours = await page
    .getByRole('img', { name: 'Outcomes by day' })
    .locator('rect')
    .evaluateAll((bars) => bars.map((bar) => getComputedStyle(bar).fill));
  expect(new Set(colours).size).toBe(4);
  await page.getByRole('link', { name: 'Trains' }).click();
  const trains = await page.locator('.rows > li').allInnerTexts();
  expect(trains).toContainEqual(expect.stringMatching(/^tests failed\s+first, second, clashes\s+clashes broke it/));
  expect(trains.filter((text) => text.startsWith('landed'))).toEqual([
    expect.stringMatching(/^landed\s+first, second\s+Merged/),
  ]);

  await owner.relay('revert', 'second');
  await owner.relay('retry', 'second');
  await owner.runUntilIdle();
  expect((await owner.status('second')).state).toBe('passed');
  expect(await shownTrains(owner, '/trains')).toContain('landed: first, second');
});

test('a train is running only while its process lives, and leaves the overview once nobody wants it', async () => {
  const owner = await makeShop();
  for (const id of ['a', 'b']) await owner.approve(job(id));
  await owner.runUntilIdle();
  configureShop(owner, { reviewer: commandAgent('sleep 600') });
  const merging = owner.try('merge', '--all');
  onTestFinished(() => void merging.kill('SIGKILL'));
  const page = await openPage(await startDashboard(owner), '/');
  const train = page.locator('.rows > li', { hasText: 'train of 2 specs' });
  await train.getByText('running', { exact: true }).waitFor();
  await until(() => inStore(owner, (store) => store.last({ subject: 'train:checks', type: 'examining' })));
  merging.kill('SIGKILL');
  await train.getByText('interrupted', { exact: true }).waitFor();
  await owner.relay('dismiss', 'b');
  await train.waitFor({ state: 'detached' });
  expect(await shownTrains(owner, '/trains')).toEqual(['superseded: a, b']);
  // A daemon ends the sandbox that the killed process left.
  await owner.runUntilIdle();
});

test('a train is queued only while a command or a daemon will take it up', async () => {
  // One at a time, since a daemon's train holds its members in the order in which they passed.
  const owner = await makeShop({ concurrency: 1 });
  for (const id of ['a', 'b']) await owner.approve(job(id));
  await owner.runUntilIdle();
  const server = await startModelServer(() => ({ status: 429, headers: { 'retry-after': '3600' } }));
  owner.env.ANTHROPIC_API_KEY = 'made-up-key-4471';
  configureShop(owner, { reviewer: modelAgent(server.url) });
  const merging = owner.try('merge', '--all');
  onTestFinished(() => void merging.kill('SIGKILL'));
  const page = await openPage(await startDashboard(owner), '/');
  const train = page.locator('.rows > li', { hasText: 'train of 2 specs' });
  await train.getByText('Relay tries again at').waitFor();
  expect(await train.innerText()).toMatch(/^queued\s+a, b.*429/s);

  merging.kill('SIGINT');
  await merging;
  await page.reload();
  expect(await train.innerText()).toMatch(/^interrupted\s+a, b\s+The relay merge that began it was stopped/);

  await grant(owner, 'merge');
  await owner.runUntilIdle();
  await page.reload();
  expect(await train.innerText()).toMatch(/^queued\s+a, b.*Relay tries again at/s);
});

test('a culprit is not said to be sent back while the rest of its train is still tried', async () => {
  const owner = await makeShop({ concurrency: 1 });
  for (const id of ['a', 'b']) await owner.approve(job(id, `echo CLAIM >src/${id}`));
  await owner.runUntilIdle();
  await owner.killedAt('after 1 blamed', 'merge', 'a', 'b');
  expect((await owner.status('b')).state).toBe('passed');
  const page = await openPage(await startDashboard(owner), '/trains');
  expect(await page.locator('.rows > li', { hasText: 'train of 2 specs' }).innerText()).toMatch(
    /^tests failed\s+a, b\s+b broke it\. It fails together with a/,
  );
});

test("a plan whose slices have all passed is the owner's turn, unless a daemon may merge them", async () => {
  const planner = plannerOf(['', briefOf(['one', 'two'].map((id) => ({ spec: sliceSpec(id, { depends_on: [] }) })))]);
  const owner = await makeOwner({ planner, reviewer: PASSES_ANYTHING, worker: SLICE_WORKER }, greenRepo());
  await owner.relay('plan', 'Add modules');
  await owner.relay('program', 'approve', 'add-modules', '--no-merge', '--key', owner.key);
  await owner.runUntilIdle();
  const page = await openPage(await startDashboard(owner), '/plans/add-modules');
  const heading = page.locator('#heading');
  expect(await page.locator('#slices .badge').allInnerTexts()).toEqual(['passed', 'passed']);
  expect(await heading.innerText()).toMatch(
    /waiting.*Your turn\. It waits for one, which has passed.*relay merge one/s,
  );

  // Their train's review never ends, so they stay as they are.
  owner.configure({ planner, reviewer: commandAgent('sleep 600') });
  await grant(owner, 'merge', { scope: '**', risk: 'low,default' });
  const daemon = startDaemon(owner);
  await until(() => inStore(owner, (store) => store.last({ subject: 'train:checks', type: 'examining' })));
  await page.reload();
  expect(await heading.innerText()).toMatch(/in progress.*The daemon's turn, to merge one, two\. 0 of its 2 slices/s);
  expect(await heading.locator('.command').count()).toBe(0);
  daemon.process.kill('SIGKILL');
  await heading.getByText('Your turn.').waitFor();
  // A daemon ends the sandbox that the killed process left.
  await owner.relay('program', 'cancel', 'add-modules');
  await owner.runUntilIdle();
});

test("a plan is the owner's turn when one of its slices needs them", async () => {
  const planner = plannerOf(['', briefOf(['one', 'two'].map((id) => ({ spec: sliceSpec(id) })))]);
  const worker = scriptedAgent(() => ({ status: 'blocked', question: 'Which name?' }));
  const owner = await makeOwner({ planner, reviewer: PASSES_ANYTHING, worker }, greenRepo());
  await owner.relay('plan', 'Add modules');
  await owner.relay('program', 'approve', 'add-modules', '--key', owner.key);
  await owner.runUntilIdle();
  const page = await openPage(await startDashboard(owner), '/plans/add-modules');
  expect(await page.locator('#heading').innerText()).toMatch(
    /waiting.*Your turn, for the slice one\..*Which name\?.*relay answer one/s,
  );
});

test('the page of all repositories stays live, and leads to the pages of each', async () => {
  const owner = await makeShop();
  const page = await openPage(await startDashboard(owner, '--all'), '/');
  await page.getByText('No specs yet.').waitFor();
  await owner.relay('run', owner.drop(job('a')), '--key', owner.key);
  await page.getByText('1 more ready to merge').waitFor();
  await page.getByRole('link', { name: 'a', exact: true }).click();
  await page.getByText('Signatures, hashes and the verdict hold').waitFor();
  await owner.relay('merge', 'a');
  await page.getByText('merged', { exact: true }).first().waitFor();
});

test('`relay run` with no daemon is no need, not even while it waits', async () => {
  const owner = await makeOwner({ worker: commandAgent('sleep 600') });
  const running = owner.try('run', owner.drop(), '--key', owner.key);
  onTestFinished(() => void running.kill('SIGKILL'));
  await untilState(owner, 'running');
  running.kill('SIGINT');
  await running;
  const later = new Date(Date.now() + 3_600_000).toISOString();
  inStore(owner, (store) => {
    store.apply('fix-add', { type: 'resumed', attempt: 1 });
    store.apply('fix-add', {
      type: 'suspended',
      attempt: 1,
      cause: 'infra',
      reason: 'The engine is down.',
      until: later,
    });
  });
  const page = await openPage(await startDashboard(owner), '/');
  await page.locator('#needs').getByText('relay daemon').waitFor();

  const waiting = owner.try('run', 'fix-add', '--key', owner.key);
  onTestFinished(() => void waiting.kill('SIGKILL'));
  await page.getByText('Nothing is waiting for you.').waitFor();
  expect([await owner.needs(), (await owner.status()).state]).toEqual([[], 'queued']);
  waiting.kill('SIGKILL');
  await page.locator('#needs').getByText('relay daemon').waitFor();
});
