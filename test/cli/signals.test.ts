import { readFileSync } from 'node:fs';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { markedSleep } from '../sandbox/rig.js';
import { commandAgent, makeOwner, RELAY_BIN } from '../support/owner.js';
import { FIX_ADD } from '../support/repo.js';
import { inStore, processesWith, until, untilLogged, untilState } from '../support/watch.js';

const isStopped = (pid: number) => /^State:\tT/m.test(readFileSync(`/proc/${pid}/status`, 'utf8'));

test('Ctrl-Z ends the worker before it stops relay run, and the work goes on after fg', async () => {
  const { command, marker } = markedSleep();
  const worker = commandAgent(`if [ -e ~/begun ]; then ${FIX_ADD}; else touch ~/begun; ${command}; fi`);
  const owner = await makeOwner({ worker, limits: { attempts: 1, interruptions: 0 } });
  const run = owner.try('run', owner.drop(), '--key', owner.key);
  onTestFinished(() => void run.kill('SIGKILL'));
  await until(() => processesWith(`sleep\0${marker}`).length > 0);

  run.kill('SIGTSTP');
  await until(() => isStopped(run.pid));
  expect(processesWith(`sleep\0${marker}`)).toEqual([]);
  // It has let go of the spec, so a cancel or a daemon need not wait for it.
  expect(inStore(owner, (store) => store.leases.holder('spec:fix-add'))).toBeUndefined();
  run.kill('SIGCONT');
  expect((await run).exitCode).toBe(0);
  expect(await owner.status()).toMatchObject({ state: 'passed', attempts: 1 });
});

/** What a process sees of nine hours' sleep: on SIGUSR2 its clocks jump. */
const SLEEPER = `process.on('SIGUSR2', () => {
  for (const clock of [Date, performance]) {
    const now = clock.now.bind(clock);
    clock.now = () => now() + 9 * 3600000;
  }
  console.log('WOKE');
});`;

test('time asleep counts toward no limit', async () => {
  const worker = commandAgent(`echo BEGUN; sleep 3; ${FIX_ADD}`);
  const owner = await makeOwner({ worker, limits: { attempts: 1, timeout: '10m', stall: '5m' } });
  await owner.approve();
  owner.env.NODE_OPTIONS = `--import=data:text/javascript,${encodeURIComponent(SLEEPER)}`;
  const daemon = owner.try('daemon', '--until-idle');
  await untilLogged(owner, 'fix-add/1/round-1/transcript.log', 'BEGUN');
  daemon.kill('SIGUSR2');
  expect((await daemon).stdout).toContain('WOKE');
  expect(owner.result().outcome).toBe('passed');
});

test('a daemon under nohup outlives a hang-up', async () => {
  const owner = await makeOwner();
  const options = { env: owner.env, extendEnv: false, reject: false, stdin: 'ignore' } as const;
  const daemon = execa('nohup', [process.execPath, RELAY_BIN, 'daemon'], options);
  onTestFinished(() => void daemon.kill('SIGKILL'));
  await until(() => inStore(owner, (store) => store.leases.holder('daemon')));
  daemon.kill('SIGHUP');
  await owner.approve();
  await Promise.race([untilState(owner, 'passed'), daemon]);
  daemon.kill();
  expect(await daemon).toMatchObject({ exitCode: 0 });
});
