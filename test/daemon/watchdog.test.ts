import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { makeOwner, RELAY_BIN } from '../support/owner.js';
import { tempDir } from '../support/temp.js';
import { inStore, until, untilState } from '../support/watch.js';

async function watched(config = {}) {
  const owner = await makeOwner(config);
  const pid = async () => JSON.parse(await owner.relay('status', '--json')).daemon.pid;
  const look = async () => JSON.parse((await owner.try('watchdog', '--once', '--json')).stdout);
  const kill = async () => {
    const alive = await pid();
    if (alive) process.kill(alive, 'SIGKILL');
    await until(async () => (await pid()) === null);
  };
  const heartbeat = join(owner.home, 'run/heartbeat');
  const age = () => utimesSync(heartbeat, new Date(0), new Date(0));
  const beating = () =>
    until(
      async () =>
        readdirSync(join(owner.home, 'run')).includes('heartbeat') &&
        readFileSync(heartbeat, 'utf8').includes(`${await pid()}`),
    );
  onTestFinished(kill);
  return { owner, pid, look, kill, age, beating, heartbeat };
}

test('starts a daemon, leaves a living one alone, and restarts a dead or a wedged one', async () => {
  const { owner, pid, look, kill, age, beating } = await watched();
  expect(await look()).toMatchObject({ daemon: 'stopped', action: 'started' });
  await beating();
  expect(await look()).toMatchObject({ daemon: 'alive', action: 'none' });
  await kill();
  expect(await look()).toMatchObject({ daemon: 'dead', action: 'restarted' });

  await beating();
  await owner.approve({ id: 'before' });
  await untilState(owner, 'passed', 'before');
  const wedged = await pid();
  process.kill(wedged, 'SIGSTOP');
  await until(() => /^State:\tT/m.test(readFileSync(`/proc/${wedged}/status`, 'utf8')));
  age();
  expect(await look()).toMatchObject({ daemon: 'wedged', action: 'restarted' });
  expect(await pid()).not.toBe(wedged);
  await owner.approve();
  await untilState(owner, 'passed');
});

test('a probe that fails alerts once, and restarts nothing', async () => {
  const notices = join(tempDir(), 'notices');
  // The sending lasts long enough for both the watchdog and the living daemon to find the notice.
  const { owner, pid, look, beating, heartbeat } = await watched({ notify: { command: `cat >>${notices}; sleep 2` } });
  await look();
  await beating();
  const before = await pid();
  rmSync(heartbeat);
  for (const _ of [1, 2]) expect(await look()).toMatchObject({ daemon: 'unknown', action: 'alerted' });
  expect(await pid()).toBe(before);
  await until(() => inStore(owner, (store) => store.outbox.due(Number.MAX_SAFE_INTEGER).length === 0));
  expect(readFileSync(notices, 'utf8').match(/"event":"unknown"/g)).toHaveLength(1);
});

test('repeated deaths end in quarantine, which `relay resume` lifts', async () => {
  const notices = join(tempDir(), 'notices');
  const { owner, pid, look, kill, age, beating } = await watched({ notify: { command: `cat >>${notices}` } });
  const actions = [];
  while (actions.at(-1) !== 'quarantined' && actions.length < 10) {
    actions.push((await look()).action);
    if (await pid()) await beating();
    await until(() => existsSync(join(owner.home, 'run/notify.json')));
    await kill();
    age();
    // The notice goes out even with no readable settings.
    if (actions.length === 5) writeFileSync(join(owner.home, 'relay.yaml'), '[');
  }
  expect(actions).toEqual(['started', ...Array(4).fill('restarted'), 'quarantined']);
  expect(readFileSync(notices, 'utf8')).toContain('"event":"quarantined"');
  owner.configure();
  await owner.relay('resume');
  expect((await look()).action).toBe('restarted');
  expect(inStore(owner, (store) => store.entries({ type: 'quarantined' }))).toHaveLength(1);
});

test('systemd accepts the units', () => {
  const dir = tempDir();
  const source = join(import.meta.dirname, '../../sandbox/systemd');
  mkdirSync(join(dir, 'bin'));
  symlinkSync(RELAY_BIN, join(dir, 'bin/relay'));
  const units = readdirSync(source);
  expect(units).toHaveLength(3);
  for (const unit of units) {
    writeFileSync(join(dir, unit), readFileSync(join(source, unit)));
    const instance = join(dir, unit.replace('@', '@shop'));
    const said = execFileSync('sh', ['-c', 'systemd-analyze verify --man=no "$1" 2>&1', 'sh', instance], {
      encoding: 'utf8',
    });
    expect(said.split('\n').filter((line) => line.includes('relay'))).toEqual([]);
  }
});
