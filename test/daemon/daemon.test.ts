import { randomUUID } from 'node:crypto';
import { appendFileSync, copyFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { commandAgent, makeOwner } from '../support/owner.js';
import { FIX_ADD } from '../support/repo.js';
import { inStore, journalOf, processesWith, startDaemon, until, untilLogged, untilState } from '../support/watch.js';

const TRANSCRIPT = 'fix-add/1/round-1/transcript.log';
const daemonOf = async (owner) => JSON.parse(await owner.relay('status', '--json')).daemon;

/** A worker that waits until the test lets it go, by ending its `sleep`. */
function heldWorker() {
  const marker = `9${Number.parseInt(randomUUID().slice(0, 7), 16)}`;
  const sleepers = () => processesWith(`sleep\0${marker}`);
  const worker = commandAgent(
    `[ -f "$HOME/begun" ] || { touch "$HOME/begun"; echo WAITING; sleep ${marker}; }; ${FIX_ADD}`,
  );
  const release = async () => {
    for (const pid of await until(() => sleepers().length > 0 && sleepers())) process.kill(pid);
  };
  return { worker, sleepers, release };
}

test('spec and approval may arrive in either order, half-written or by a rename, and a broken spec stops only itself', async () => {
  const owner = await makeOwner();
  const inbox = join(owner.home, 'inbox');
  for (const id of ['late-spec', 'late-approval']) {
    const file = await owner.approve({ id });
    for (const suffix of ['', '.approval']) renameSync(file + suffix, join(owner.dir, `${id}.yaml${suffix}`));
  }
  startDaemon(owner);
  await until(async () => (await daemonOf(owner)).running);
  writeFileSync(join(inbox, 'broken.yaml'), 'id: [');
  writeFileSync(join(inbox, '.late-spec.yaml.swp'), 'junk');

  copyFileSync(join(owner.dir, 'late-spec.yaml.approval'), join(inbox, 'late-spec.yaml.approval'));
  const text = readFileSync(join(owner.dir, 'late-spec.yaml'));
  writeFileSync(join(inbox, 'late-spec.yaml'), text.subarray(0, 25));
  await untilState(owner, 'invalid', 'late-spec');
  appendFileSync(join(inbox, 'late-spec.yaml'), text.subarray(25));
  await untilState(owner, 'passed', 'late-spec');

  renameSync(join(owner.dir, 'late-approval.yaml'), join(inbox, 'late-approval.yaml'));
  await untilState(owner, 'unapproved', 'late-approval');
  renameSync(join(owner.dir, 'late-approval.yaml.approval'), join(inbox, 'late-approval.yaml.approval'));
  await untilState(owner, 'passed', 'late-approval');
  expect(inStore(owner, (store) => store.counts())).toEqual({ invalid: 1, passed: 2 });
});

test('two files with one id are both named, and neither runs', async () => {
  const owner = await makeOwner();
  copyFileSync(await owner.approve(), join(owner.home, 'inbox/copy.yaml'));
  await owner.runUntilIdle();
  expect(await owner.status()).toMatchObject({
    state: 'invalid',
    attempts: 0,
    reason: expect.stringContaining('copy.yaml and fix-add.yaml'),
  });
});

test('a home has one daemon, which runs attempts in parallel up to `concurrency`', async () => {
  const { worker, sleepers, release } = heldWorker();
  const owner = await makeOwner({ worker, concurrency: 2 });
  for (const id of ['a', 'b', 'c']) await owner.approve({ id });
  startDaemon(owner);
  await until(() => sleepers().length === 2);
  expect(await owner.try('daemon')).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('already running') });
  expect(inStore(owner, (store) => store.counts())).toEqual({ running: 2, queued: 1 });
  await release();
  await untilLogged(owner, 'c/1/round-1/transcript.log', 'WAITING');
  await release();
  await until(() => inStore(owner, (store) => store.counts().passed === 3));
});

test('SIGTERM drains: the running attempt ends, and no other starts', async () => {
  const { worker, release } = heldWorker();
  const owner = await makeOwner({ worker, concurrency: 1 });
  await owner.approve();
  await owner.approve({ id: 'later' });
  const daemon = startDaemon(owner);
  await untilLogged(owner, TRANSCRIPT, 'WAITING');
  daemon.process.kill('SIGTERM');
  await release();
  expect((await daemon.process).exitCode).toBe(0);
  expect([(await owner.status()).state, (await owner.status('later')).state]).toEqual(['passed', 'queued']);
});

test.each([
  [['SIGTERM'], 'passed'],
  [['SIGTERM', 'SIGINT'], 'queued'],
])('a watchdog passes %j on to its daemon, and ends after it', async (signals, state) => {
  const { worker, sleepers, release } = heldWorker();
  const owner = await makeOwner({ worker });
  await owner.approve();
  const watchdog = owner.try('watchdog');
  onTestFinished(async () => {
    watchdog.kill('SIGKILL');
    const { pid } = await daemonOf(owner);
    if (pid) process.kill(pid, 'SIGKILL');
  });
  await until(() => sleepers().length === 1);
  for (const signal of signals) watchdog.kill(signal);
  await until(() => readFileSync(join(owner.home, 'run/daemon.log'), 'utf8').includes('draining'));
  if (state === 'passed') await release();
  expect((await watchdog).exitCode).toBe(0);
  expect([(await daemonOf(owner)).pid, sleepers(), (await owner.status()).state]).toEqual([null, [], state]);
});

test('a second signal stops at once, and the attempt goes on later', async () => {
  const { worker, sleepers } = heldWorker();
  const owner = await makeOwner({ worker });
  await owner.approve();
  const daemon = startDaemon(owner);
  await until(() => sleepers().length === 1);
  daemon.process.kill('SIGTERM');
  daemon.process.kill('SIGINT');
  expect((await daemon.process).exitCode).toBe(0);
  expect(sleepers()).toEqual([]);
  await owner.runUntilIdle();
  expect(await owner.status()).toMatchObject({ state: 'passed', attempts: 1 });
});

test('cancel stops a running worker, and retry starts afresh', async () => {
  const { worker, sleepers, release } = heldWorker();
  const owner = await makeOwner({ worker });
  await owner.approve();
  startDaemon(owner);
  await until(() => sleepers().length === 1);
  expect(await owner.relay('cancel', 'fix-add')).toContain('cancelled');
  await untilState(owner, 'cancelled');
  expect([owner.result().outcome, sleepers()]).toEqual(['cancelled', []]);
  await owner.relay('retry', 'fix-add');
  await release();
  expect(await untilState(owner, 'passed')).toMatchObject({ attempts: 2 });
});

test('an approval that is void at delivery delivers nothing, and once it is back the work is not paid for again', async () => {
  const { worker, release } = heldWorker();
  const owner = await makeOwner({ worker });
  const file = await owner.approve();
  startDaemon(owner);
  await untilLogged(owner, TRANSCRIPT, 'WAITING');
  renameSync(`${file}.approval`, join(owner.dir, 'approval'));
  await release();
  await untilState(owner, 'unapproved');
  expect(owner.result()).toMatchObject({ outcome: 'cancelled', rounds: [{ grade: { outcome: 'passed' } }] });
  expect(owner.repo.git('branch', '--list', 'relay/*')).toBe('');
  renameSync(join(owner.dir, 'approval'), `${file}.approval`);
  await untilState(owner, 'passed');
  expect(owner.result('fix-add/2').rounds[0].worker).toBeUndefined();
});

test('`relay pause` stops all launching until `relay resume`', async () => {
  const owner = await makeOwner();
  await owner.approve();
  await owner.relay('pause');
  await owner.runUntilIdle();
  expect(await owner.status()).toMatchObject({ state: 'queued', attempts: 0 });
  await owner.relay('resume');
  await owner.runUntilIdle();
  expect((await owner.status()).state).toBe('passed');
});

test('an unreadable relay.yaml and a deleted inbox each pause the work, which goes on once they are mended', async () => {
  const owner = await makeOwner();
  const paused = (text) => until(async () => (await daemonOf(owner)).paused?.includes(text));
  const file = await owner.approve();
  renameSync(file, join(owner.dir, 'spec'));
  startDaemon(owner);
  await until(async () => (await daemonOf(owner)).running);

  appendFileSync(join(owner.home, 'relay.yaml'), 'concurency: 2\n');
  await paused('Did you mean concurrency?');
  renameSync(join(owner.dir, 'spec'), file);
  await untilState(owner, 'queued');
  expect(journalOf(owner).map(({ type }) => type)).toEqual(['sighted']);
  owner.configure();
  await untilState(owner, 'passed');

  renameSync(join(owner.home, 'inbox'), join(owner.dir, 'inbox'));
  await paused('is gone');
  renameSync(join(owner.dir, 'inbox'), join(owner.home, 'inbox'));
  await owner.approve({ id: 'after' });
  await untilState(owner, 'passed', 'after');
  expect((await daemonOf(owner)).paused).toBeNull();
});
