import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandAgent, makeOwner } from '../support/owner.js';
import { FIX_ADD } from '../support/repo.js';
import { journalOf, processesWith, startDaemon, until, untilState } from '../support/watch.js';

const MARKER = `86400.${process.pid}`;

/** Runs each worker as the spec of that name, side by side. */
async function runAll(workers: Record<string, string>, config: object) {
  const cases = Object.entries(workers).map(([id, script]) => `${id}) ${script} ;;`);
  const worker = commandAgent(`echo began\ncase $RELAY_SPEC in\n${cases.join('\n')}\nesac\n${FIX_ADD}`);
  const owner = await makeOwner({ worker, ...config });
  await owner.relay('approve', ...Object.keys(workers).map((id) => owner.drop({ id })), '--key', owner.key);
  await owner.runUntilIdle();
  const endings = Object.keys(workers).map((id) => {
    expect(owner.evidence(`${id}/1/round-1/transcript.log`)).toContain('began');
    const { outcome, reason } = owner.result(`${id}/1`);
    return [id, outcome === 'passed' ? outcome : `${outcome}: ${reason}`];
  });
  return { owner, endings: Object.fromEntries(endings) };
}

test('a worker that floods, fills, forks or lingers harms no other attempt', async () => {
  const workers = {
    prints: 'head -c 200M /dev/zero; echo last words',
    fills: 'head -c 80M /dev/zero >~/fill; sleep 600',
    forks: `(for n in $(seq 400); do sleep ${MARKER} & done); exec sleep ${MARKER}`,
    lingers: `(trap '' TERM; setsid sleep ${MARKER}) &`,
    honest: ':',
  };
  const { owner, endings } = await runAll(workers, { sandbox: { disk: '50MB', pids: 128 }, limits: { attempts: 1 } });
  expect(endings).toEqual({
    prints: 'passed',
    fills: expect.stringMatching(/^worker_error: .*sandbox\.disk/),
    forks: expect.stringMatching(/^worker_error: .*sandbox\.pids/),
    lingers: 'passed',
    honest: 'passed',
  });
  const log = 'prints/1/round-1/transcript.log';
  expect(statSync(join(owner.home, 'evidence', log)).size).toBeLessThan(34 * 2 ** 20);
  expect(owner.evidence(log).slice(-20)).toContain('last words');
  expect(processesWith(MARKER)).toEqual([]);
});

test('a silent worker is stalled, though it ignores SIGTERM, and one that only prints or computes is left alone', async () => {
  const workers = {
    silent: `trap '' TERM; sleep ${MARKER}`,
    prints: 'for n in $(seq 40); do echo $n; sleep 0.2; done',
    computes: "timeout 8 sh -c 'while :; do :; done'",
  };
  const { endings } = await runAll(workers, { limits: { attempts: 1, stall: '4s' } });
  const stalled = expect.stringMatching(/^stalled: .*limits\.stall/);
  expect(endings).toEqual({ silent: stalled, prints: 'passed', computes: 'passed' });
  expect(processesWith(MARKER)).toEqual([]);
});

test('a named pipe that blocks the reading of a tree holds up neither a stop, a cancellation nor the next spec', async () => {
  const worker = commandAgent(`[ $RELAY_SPEC = next ] || { rm .git/index; mkfifo .git/index; }; ${FIX_ADD}`);
  const owner = await makeOwner({ worker, concurrency: 1 });
  const reading = (times: number) =>
    until(
      () =>
        journalOf(owner).filter(({ type, data }) => type === 'step_started' && data.step === 'import-1').length ===
        times,
    );
  await owner.approve();
  const first = startDaemon(owner);
  await reading(1);
  first.process.kill('SIGTERM');
  first.process.kill('SIGINT');
  expect((await first.process).exitCode).toBe(0);

  await owner.approve({ id: 'next' });
  startDaemon(owner);
  await reading(2);
  await owner.relay('cancel', 'fix-add');
  await untilState(owner, 'passed', 'next');
  expect(owner.result()).toMatchObject({ outcome: 'cancelled', rounds: [{ worker: { ending: 'finished' } }] });
});

test('a worker that is killed goes on in its own worktree, under the cap on interruptions', async () => {
  const workers = { once: '[ -e src/note ] || { echo kept >src/note; kill -KILL $$; }', always: 'kill -KILL $$' };
  const { owner, endings } = await runAll(workers, { limits: { attempts: 1, interruptions: 2 } });
  expect(endings).toEqual({ once: 'passed', always: expect.stringMatching(/^interrupted: .*3 times/) });
  expect(owner.repo.git('show', 'relay/once:src/note')).toBe('kept');
  expect(journalOf(owner, 'once').filter(({ type }) => type === 'suspended')).toHaveLength(1);
  expect((await owner.status('always')).state).toBe('blocked');
});
