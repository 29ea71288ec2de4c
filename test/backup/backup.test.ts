import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { greenRepo, plannerOf, sliceSpec } from '../planning/planner.js';
import { codeBlocks } from '../support/manual.js';
import { commandAgent, makeOwner, Owner, RELAY_BIN } from '../support/owner.js';
import { FIX_ADD, makeRepo, TestRepo } from '../support/repo.js';
import { SHELL_POLICY, SHELL_PROJECT } from '../support/shell-project.js';
import { tempDir } from '../support/temp.js';
import { journalOf, processesWith, startDaemon, until, untilState } from '../support/watch.js';

const MARKER = `77${process.pid}`;
const SHELL_FIX = "sed -i 's/ - / + /' src/add.sh; echo $RELAY_SPEC >src/$RELAY_SPEC";
/** On the spec `slow` it waits until its `sleep` is ended. */
const WORKER = commandAgent(`[ $RELAY_SPEC != slow ] || sleep ${MARKER}; ${SHELL_FIX}`);

const shellOwner = () => makeOwner({ policy: SHELL_POLICY, worker: WORKER }, makeRepo(SHELL_PROJECT));
const json = async (owner: Owner, ...args: string[]) => JSON.parse(await owner.relay(...args, '--json'));
const waitingWorker = () => until(() => processesWith(`sleep\0${MARKER}`)[0]);
const membersOf = (file: string) => execFileSync('tar', ['-tf', file], { encoding: 'utf8' }).trim().split('\n');

function unpack(file: string, repo: TestRepo): Owner {
  const restored = new Owner(repo);
  mkdirSync(restored.home);
  execFileSync('tar', ['-xf', file, '-C', restored.home]);
  return restored;
}

async function runSlowToItsEnd(owner: Owner): Promise<void> {
  const running = owner.runUntilIdle();
  process.kill(await waitingWorker());
  await running;
}

/** Follows the manual's commands, in a clone that has only the first commit. */
function restoreElsewhere(file: string, original: TestRepo): Owner {
  const restored = new Owner(new TestRepo(join(tempDir(), 'clone')));
  original.git('clone', '-q', '--no-local', '--single-branch', '--branch=start', '.', restored.repo.dir);
  restored.repo.git('branch', '-m', 'main');
  const [manual] = codeBlocks('docs/backup.md').filter((block) => block.includes('tar -xf'));
  const script = `relay() { node '${RELAY_BIN}' "$@"; }\n${manual}`;
  const env = { PATH: process.env.PATH, HOME: restored.dir, FILE: file, NEW: restored.home };
  execFileSync('sh', ['-ec', script], { cwd: restored.repo.dir, env, stdio: 'pipe' });
  return restored;
}

test('a backup taken in mid-attempt is restored on its own elsewhere, verifies, and runs to the end', async () => {
  const owner = await shellOwner();
  owner.repo.git('branch', 'start');
  owner.repo.commit({ NOTES: 'Never pushed.\n' });
  await owner.approve({ id: 'merged' });
  await owner.runUntilIdle();
  await owner.relay('merge', 'merged');
  await owner.approve({ id: 'passed' });
  await owner.approve({ id: 'slow' });
  const daemon = startDaemon(owner).process;
  await untilState(owner, 'passed', 'passed');
  const worker = await waitingWorker();

  const file = join(tempDir(), 'backup.tar.gz');
  expect(await json(owner, 'backup', file)).toMatchObject({
    branches: ['main', 'ready-for-main', 'relay/merged', 'relay/passed'],
    verification: { ok: true, attempts: 2, records: 1 },
  });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  execFileSync('gzip', ['--test', file]);
  expect(readdirSync(owner.home)).toEqual(expect.arrayContaining(['cache', 'run', 'sandboxes', 'relay.db-wal']));
  expect(membersOf(file).filter((name) => /^\.\/(cache|run|sandboxes|relay\.db-)/.test(name))).toEqual([]);

  process.kill(worker);
  await untilState(owner, 'passed', 'slow');
  daemon.kill();
  await daemon;
  const restored = restoreElsewhere(file, owner.repo);
  for (const gone of [owner.repo.dir, owner.home]) renameSync(gone, `${gone}.gone`);

  expect([restored.home, join(restored.home, 'evidence.key')].map((path) => statSync(path).mode & 0o777)).toEqual([
    0o700, 0o600,
  ]);
  expect(await json(restored, 'verify')).toMatchObject({ ok: true, attempts: 2 });
  expect(journalOf(restored, 'slow').at(-1)).toMatchObject({ type: 'step_started', data: { step: 'work-1' } });
  await runSlowToItsEnd(restored);
  expect(await restored.status('slow')).toMatchObject({ state: 'passed', attempts: 1 });
  await restored.relay('merge', 'passed');
  expect(restored.repo.git('show', 'main:NOTES', 'ready-for-main:src/merged', 'ready-for-main:src/passed')).toBe(
    'Never pushed.\nmerged\npassed',
  );
  expect(await json(restored, 'verify')).toMatchObject({ ok: true, attempts: 3 });

  restored.repo.git('branch', '-D', 'relay/merged');
  const again = join(tempDir(), 'again.tar');
  await restored.relay('backup', again);
  const mirror = new TestRepo(join(unpack(again, restored.repo).home, 'mirror.git'));
  expect(mirror.git('branch', '--format=%(refname:short)')).toBe('main\nready-for-main\nrelay/passed\nrelay/slow');
});

test('beside a repository that has gone on, a restored attempt ends and leaves the later delivery alone', async () => {
  const run = `sleep ${MARKER}; ${FIX_ADD}; cat /proc/sys/kernel/random/uuid >src/run`;
  const owner = await makeOwner({ worker: commandAgent(run) });
  await owner.approve();
  const running = owner.runUntilIdle();
  const worker = await waitingWorker();
  const file = join(tempDir(), 'backup.tar');
  await owner.relay('backup', file);
  process.kill(worker);
  await running;
  const delivered = owner.repo.git('rev-parse', 'relay/fix-add');

  const restored = unpack(file, owner.repo);
  await runSlowToItsEnd(restored);
  expect(await restored.status()).toMatchObject({ state: 'blocked', reason: expect.stringContaining(delivered) });
  expect(owner.repo.git('rev-parse', 'relay/fix-add')).toBe(delivered);
  expect(await json(restored, 'verify')).toMatchObject({ ok: true, attempts: 1 });
});

test('what a daemon does while the files are copied is left out with its journal entries', async () => {
  const owner = await shellOwner();
  await owner.approve({ id: 'slow' });
  startDaemon(owner);
  const worker = await waitingWorker();
  // This git holds the backup up where it reads the branches, and for long enough that a free daemon would finish.
  const bin = tempDir();
  const git = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
  const hold = `case "$*" in *refs/heads/relay/*) kill ${worker}; sleep 4;; esac`;
  writeFileSync(join(bin, 'git'), `#!/bin/sh\n${hold}\nexec ${git} "$@"\n`, { mode: 0o755 });
  owner.env = { ...owner.env, PATH: `${bin}:${process.env.PATH}` };

  const file = join(tempDir(), 'backup.tar');
  expect(await json(owner, 'backup', file)).toMatchObject({
    branches: ['main'],
    verification: { ok: true, attempts: 0 },
  });
  await untilState(owner, 'passed', 'slow');
  expect(membersOf(file).filter((name) => /result\.json|candidate/.test(name))).toEqual([]);
});

test("a plan's drafts are shown and approved from the restored home", async () => {
  const planner = plannerOf(['', { status: 'planned', goal: 'Add one.', done: ['It loads.'], spec: sliceSpec('one') }]);
  const owner = await makeOwner({ planner }, greenRepo());
  await owner.relay('plan', 'Add one');
  const file = join(tempDir(), 'backup.tar');
  await owner.relay('backup', file);
  renameSync(owner.home, `${owner.home}.gone`);

  const restored = unpack(file, owner.repo);
  expect((await json(restored, 'program', 'show', 'add-one')).folder).toBe(join(restored.home, 'drafts/add-one'));
  await restored.relay('program', 'approve', 'add-one', '--key', owner.key);
  expect(await restored.status('one')).toMatchObject({ state: 'queued' });
});

test('a backup replaces nothing, and one that fails or is stopped leaves nothing', async () => {
  const owner = await makeOwner();
  const dir = tempDir();
  writeFileSync(join(dir, 'taken'), 'mine');
  symlinkSync('nowhere', join(dir, 'link'));
  const refusals = {
    [join(dir, 'taken')]: 'already exists',
    [join(dir, 'link')]: 'already exists',
    [dir]: 'already exists',
    [join(dir, 'absent/file')]: 'cannot be written',
    [join(dir, 'absent/')]: 'does not name a file',
    '.relay/backup.tar': 'inside the home',
  };
  for (const [file, cause] of Object.entries(refusals)) {
    expect(await owner.try('backup', file), file).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(cause),
    });
  }

  const bin = tempDir();
  owner.env.PATH = `${bin}:${process.env.PATH}`;
  const withGzip = (script: string) => {
    writeFileSync(join(bin, 'gzip'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    return owner.try('backup', join(dir, 'new.tar.gz'));
  };
  const failed = await withGzip('head -c 100; echo No space left on device >&2; exit 1');
  expect(failed).toMatchObject({ exitCode: 3, stderr: expect.stringContaining('No space left') });
  const stopped = withGzip(`cat; touch ${bin}/begun; until [ -e ${bin}/go ]; do sleep 0.1; done`);
  await until(() => existsSync(join(bin, 'begun')));
  stopped.kill('SIGINT');
  writeFileSync(join(bin, 'go'), '');
  expect(await stopped).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('was stopped') });
  expect(readdirSync(dir).sort()).toEqual(['link', 'taken']);

  expect(await withGzip(`cat; echo meanwhile >${dir}/new.tar.gz`)).toMatchObject({ exitCode: 2 });
  expect(readdirSync(dir).sort()).toEqual(['link', 'new.tar.gz', 'taken']);
  expect(['taken', 'new.tar.gz'].map((name) => readFileSync(join(dir, name), 'utf8'))).toEqual(['mine', 'meanwhile\n']);
  expect(readdirSync(join(owner.home, 'run/backups'))).toEqual([]);
});

test('a damaged home with no repository is still copied, with a word on each, and linked settings by content', async () => {
  const owner = await shellOwner();
  await owner.approve();
  await owner.runUntilIdle();
  appendFileSync(join(owner.home, 'evidence/fix-add/1/round-1/prompt.md'), 'More.');
  rmSync(owner.repo.dir, { recursive: true });
  mkdirSync(owner.repo.dir);
  const [config, dotfile] = [join(owner.home, 'relay.yaml'), join(owner.dir, 'dotfile')];
  renameSync(config, dotfile);
  symlinkSync(dotfile, config);

  const file = join(tempDir(), 'backup.tar');
  const { exitCode, stderr } = await owner.try('backup', file);
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/branches are not in it.*the copy has 1 problem/s)]);
  rmSync(dotfile);
  const restored = unpack(file, owner.repo);
  expect(parse(readFileSync(join(restored.home, 'relay.yaml'), 'utf8')).repo).toBe(owner.repo.dir);
  expect(restored.result().outcome).toBe('passed');
});
