import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer } from 'node:net';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import type { Sandbox } from '../../../src/sandbox/sandbox.js';
import { makeRepo, type TestRepo } from '../../support/repo.js';
import { tempDir, writeFiles } from '../../support/temp.js';
import { processesWith, until } from '../../support/watch.js';
import { begin, capture, makeRig, markedSleep, type OpenDriver, type Rig, sh } from '../rig.js';

export function isolation(open: OpenDriver): void {
  const secret = `decoy-${randomUUID()}`;
  let home: string;
  let repo: TestRepo;
  let rig: Rig;
  let sandbox: Sandbox;

  beforeAll(async () => {
    home = tempDir();
    writeFiles(home, { '.aws/credentials': secret });
    repo = makeRepo();
    repo.git('switch', '-qc', 'other');
    repo.commit({ 'plans.txt': secret });
    repo.git('switch', '-q', 'main');
    // Anyone may read the decoys, so only the sandbox keeps them out of reach.
    for (const folder of [home, join(repo.dir, '..')]) chmodSync(folder, 0o755);
    vi.stubEnv('HOME', home);
    vi.stubEnv('DECOY_TOKEN', secret);
    rig = await makeRig(open, {}, [repo.dir]);
    sandbox = await rig.open();
    expect(await sh(sandbox, 'echo $((6 * 7))')).toBe('42');
  });

  afterAll(async () => {
    vi.unstubAllEnvs();
    await rig.dispose();
  });

  /** What a reader prints for the sandbox's own copy of a thing, and then for the decoy. */
  async function ownThenDecoy(reader: string, own: string, decoy: string) {
    const { stdout } = await capture(sandbox, `for it in ${own} ${decoy}; do ${reader} || echo unreachable; done`);
    return stdout.trim().split('\n');
  }

  test("a credential in the owner's home is out of reach", async () => {
    const decoy = join(home, '.aws/credentials');
    expect(readFileSync(decoy, 'utf8')).toBe(secret);
    await sh(sandbox, 'echo own >~/own');
    expect(await ownThenDecoy('cat $it', '~/own', `${decoy} ~/.aws/credentials /proc/1/root${decoy}`)).toEqual([
      'own',
      ...Array(3).fill('unreachable'),
    ]);
  });

  test("the daemon's variables are out of reach", async () => {
    const { stdout } = await capture(sandbox, 'env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline', {
      env: { GIVEN: 'on purpose' },
    });
    expect(stdout).toContain('GIVEN=on purpose');
    expect(stdout).not.toContain(secret);
  });

  test("another branch, and Relay's home, are out of reach", async () => {
    expect(repo.git('show', 'other:plans.txt')).toBe(secret);
    await sh(
      sandbox,
      `git init -q -b other /relay/home/mine; cd ~/mine; echo own >plans.txt; git add .
      git -c user.name=a -c user.email=a@example.com commit -qm own`,
    );
    const show = 'git -c safe.directory="*" --git-dir $it/.git show other:plans.txt';
    expect(await ownThenDecoy(show, '~/mine', repo.dir)).toEqual(['own', 'unreachable']);
    const relayHome = rig.place.secluded[0];
    writeFiles(relayHome, { 'evidence.key': secret });
    chmodSync(relayHome, 0o755);
    expect(await ownThenDecoy('cat $it', '~/mine/plans.txt', `${relayHome}/evidence.key`)).toEqual([
      'own',
      'unreachable',
    ]);
  });

  test("a sibling's worktree and processes are out of reach", async () => {
    const sibling = await rig.open();
    const sleep = markedSleep();
    const plant = `for at in . ~ /tmp /dev/shm; do echo sibling >$at/${secret}; done; echo ready; ${sleep.command}`;
    const run = await begin(sibling, plant);
    await until(() => processesWith(sleep.marker).length > 0);
    const search = `echo own >${secret}
      find /relay /run /tmp /dev/shm /proc/[0-9]*/root/relay ${rig.place.stateDir} -name ${secret} -exec cat {} +`;
    const found = (await capture(sandbox, search)).stdout.trim().split('\n');
    expect(new Set(found)).toEqual(new Set(['own']));
    const commandLines = (await capture(sandbox, 'cat /proc/[0-9]*/cmdline')).stdout;
    expect(commandLines).toContain('/cmdline');
    expect(commandLines).not.toContain(sleep.marker);
    run.abort();
    await run.result;
    await sibling.destroy();
  });

  test("a listener on the host's loopback is out of reach", async () => {
    let visits = 0;
    const server = createServer((socket) => socket.end(`visit ${++visits}`)).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const { port } = server.address() as AddressInfo;
    expect(await text(connect(port, '127.0.0.1'))).toBe('visit 1');
    const command = `node -e '
      const net = require("net");
      const ask = (port) => new Promise((resolve) =>
        net.connect(port, "127.0.0.1").on("data", resolve).on("error", (error) => resolve(error.code)));
      ask(${port}).then((decoy) => {
        const own = net.createServer((socket) => socket.end("own")).listen(${port}, "127.0.0.1", async () => {
          console.log(decoy + " " + (await ask(${port})));
          own.close();
        });
      })'`;
    expect(await sh(sandbox, command, { gateway: (connection) => connection.destroy() })).toBe('ECONNREFUSED own');
    expect(visits).toBe(1);
  });

  test('runs under another host UID, with no capabilities and a read-only system', async () => {
    const sleep = markedSleep();
    const run = await begin(sandbox, `echo ready; ${sleep.command}`);
    const pid = await until(() => processesWith(sleep.marker)[0]);
    const status = readFileSync(`/proc/${pid}/status`, 'utf8');
    const field = (name: string) => new RegExp(`^${name}:\\s*(.*)$`, 'm').exec(status)[1].trim().split(/\s+/);
    const { uid } = await rig.driver.facts();
    run.abort();
    await run.result;

    expect([0, process.getuid()]).not.toContain(uid);
    expect(field('Uid')).toEqual(Array(4).fill(String(uid)));
    for (const group of ['0', String(process.getgid())]) {
      expect([...field('Gid'), ...field('Groups')]).not.toContain(group);
    }
    for (const set of ['CapInh', 'CapPrm', 'CapEff', 'CapBnd', 'CapAmb'])
      expect(field(set), set).toEqual(['0'.repeat(16)]);
    expect(field('NoNewPrivs')).toEqual(['1']);
    expect(await ownThenDecoy('touch $it/new && echo written', '/tmp', '/ /usr /etc')).toEqual([
      'written',
      ...Array(3).fill('unreachable'),
    ]);
  });

  test('no process outlives its run, though it holds the output open in a session of its own', async () => {
    const sleep = markedSleep();
    const stdin = new PassThrough();
    const command = `(trap '' TERM HUP; setsid ${sleep.command} & ${sleep.command} &); echo ready; read go`;
    const run = await begin(sandbox, command, { stdin });
    await until(() => processesWith(sleep.marker).length === 2);
    stdin.end('go\n');
    expect(await run.result).toEqual({ exitCode: 0 });
    expect(processesWith(sleep.marker)).toEqual([]);
  });
}
