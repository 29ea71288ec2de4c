import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { openHome } from '../../src/config/home.js';
import { RootHelper } from '../../src/sandbox/bwrap/root-helper.js';
import { homeLabel } from '../../src/sandbox/home-driver.js';
import { Database } from '../../src/store/database.js';
import { commandAgent, makeOwner, type Owner, RELAY_BIN } from '../support/owner.js';
import { FIX_ADD } from '../support/repo.js';
import { tempDir } from '../support/temp.js';
import { inStore, processesWith, startDaemon, until, untilLogged } from '../support/watch.js';

const daemonOf = async (owner: Owner, ...args: string[]) =>
  JSON.parse(await owner.relay('status', '--json', ...args)).daemon;
const look = async (owner: Owner) => JSON.parse((await owner.try('watchdog', '--once', '--json')).stdout);

/** The daemon is stopped meanwhile. A removal that it had started goes on, and `cp` fails until that has ended. */
async function copyOf(owner: Owner, pid: number): Promise<string> {
  const [unshare, ...asRoot] = new RootHelper().prefix;
  process.kill(pid, 'SIGSTOP');
  try {
    return await until(() => {
      const copy = join(tempDir(), 'copy');
      return spawnSync(unshare, [...asRoot, 'cp', '-a', owner.home, copy]).status === 0 && copy;
    });
  } finally {
    process.kill(pid, 'SIGCONT');
  }
}

/** As in a container. Killing `unshare` ends the whole namespace. */
function inOwnPidNamespace(owner: Owner, ...args: string[]) {
  const asOwner = process.getuid() === 0 ? [] : ['--map-current-user'];
  const command = [...asOwner, '--pid', '--kill-child', '--mount-proc', process.execPath, RELAY_BIN, ...args];
  const running = execa(new RootHelper().unshare, command, { env: owner.env, extendEnv: false, reject: false });
  onTestFinished(() => void running.kill('SIGKILL'));
  return running;
}

async function untilBeating(owner: Owner): Promise<void> {
  await until(() => existsSync(join(owner.home, 'run/notify.json')));
}

test('a daemon on a copy of a running home finishes its work, and ends neither the original nor its worker', async () => {
  const marker = `88${process.pid}`;
  const run = `if [ -e ~/begun ]; then ${FIX_ADD}; else touch ~/begun; echo WAITING; sleep ${marker}; fi`;
  const owner = await makeOwner({ worker: commandAgent(run) });
  await owner.approve();
  const { pid } = startDaemon(owner).process;
  await untilLogged(owner, 'fix-add/1/round-1/transcript.log', 'WAITING');
  const worker = await until(() => processesWith(`sleep\0${marker}`)[0]);
  const copy = await copyOf(owner, pid);

  expect(await daemonOf(owner, '--home', copy)).toMatchObject({ running: false });
  await owner.relay('daemon', '--until-idle', '--home', copy);
  expect(JSON.parse(await owner.relay('status', '--json', '--home', copy)).specs).toMatchObject([{ state: 'passed' }]);
  expect(await daemonOf(owner)).toMatchObject({ running: true, pid });
  expect(processesWith(`sleep\0${marker}`)).toEqual([worker]);
  // Docker and Kubernetes find a home's sandboxes by this label alone.
  expect(homeLabel(openHome(copy))).not.toBe(homeLabel(openHome(owner.home)));
});

test('a daemon in another PID namespace holds the home until it dies, and is never signalled', async () => {
  const owner = await makeOwner();
  const inside = inOwnPidNamespace(owner, 'daemon');
  await untilBeating(owner);
  const holder = inStore(owner, (store) => store.leases.lastHolder('daemon'));
  expect(holder).toMatch(/^1-/);

  expect(await daemonOf(owner)).toMatchObject({ running: true, pid: null });
  expect(await look(owner)).toMatchObject({ daemon: 'alive', action: 'none' });
  for (const second of [owner.try('daemon', '--until-idle'), inOwnPidNamespace(owner, 'daemon', '--until-idle')]) {
    expect(await second).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('in another PID namespace') });
  }

  const pid = Number(readFileSync(`/proc/${inside.pid}/task/${inside.pid}/children`, 'utf8'));
  process.kill(pid, 'SIGSTOP');
  await until(() => /^State:\tT/m.test(readFileSync(`/proc/${pid}/status`, 'utf8')));
  utimesSync(join(owner.home, 'run/heartbeat'), 0, 0);
  expect(await look(owner)).toMatchObject({ daemon: 'unknown', action: 'alerted' });
  expect(inStore(owner, (store) => store.leases.holder('daemon'))).toBe(holder);

  inside.kill('SIGKILL');
  await inside;
  expect(await inOwnPidNamespace(owner, 'daemon', '--until-idle')).toMatchObject({ exitCode: 0 });
});

test('a holder with no lock, as release 0.1.0 names it, holds only the home whose database it has open', async () => {
  const owner = await makeOwner();
  const daemon = startDaemon(owner).process;
  await untilBeating(owner);
  const released = inStore(owner, (store) => store.leases.holder('daemon')).split('-', 3);
  const database = new Database(join(owner.home, 'relay.db'));
  database.run('UPDATE leases SET holder = ?', released.join('-'));
  const copy = await copyOf(owner, daemon.pid);

  expect(await daemonOf(owner)).toMatchObject({ running: true, pid: daemon.pid });
  await owner.relay('daemon', '--until-idle', '--home', copy);
  expect(await daemonOf(owner)).toMatchObject({ running: true, pid: daemon.pid });
  daemon.kill('SIGKILL');
  await daemon;
  await owner.runUntilIdle();
});

test('a daemon whose lock is deleted takes it again', async () => {
  const owner = await makeOwner();
  inOwnPidNamespace(owner, 'daemon');
  await untilBeating(owner);
  const holder = inStore(owner, (store) => store.leases.holder('daemon'));
  rmSync(join(owner.home, 'run/holders', holder));
  await until(() => inStore(owner, (store) => store.leases.holder('daemon')) === holder);
  expect(await daemonOf(owner)).toMatchObject({ running: true });
});
