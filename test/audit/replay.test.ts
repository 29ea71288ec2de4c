import { chmodSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { hashFolder } from '../../src/evidence/hashes.js';
import { listen } from '../support/listen.js';
import { commandAgent, makeOwner, NO_PROOF, type Owner } from '../support/owner.js';
import { makeRepo } from '../support/repo.js';
import { SHELL_POLICY, SHELL_PROJECT } from '../support/shell-project.js';
import { tempDir } from '../support/temp.js';

let owner: Owner;
let weather: string;
let host: string;
let requests = 0;

const replay = async (...args: string[]) => {
  const { exitCode, stdout } = await owner.try('replay', ...args, '--json');
  return { exitCode, ...JSON.parse(stdout) };
};

/** One test depends on a mounted file, and is a toss of a coin where that file says so. Setup needs one host. */
beforeAll(async () => {
  const mount = tempDir();
  chmodSync(mount, 0o755);
  weather = join(mount, 'weather');
  writeFileSync(weather, 'fair', { mode: 0o644 });
  const { port } = await listen((_request, response) => response.end(String(++requests)));
  host = `127.0.0.1:${port}`;
  const run = `echo 1..2; echo ok 1 steady
case $(cat ${weather})$(head -c 1 /proc/sys/kernel/random/uuid) in fair*|toss[0-7]) echo ok 2 outdoors ;; *) echo not ok 2 outdoors; exit 1 ;; esac`;
  const get = `{ host: '127.0.0.1', port: 3128, path: 'http://${host}/' }, (reply) => process.exit(+(reply.statusCode > 200))`;
  const policy = {
    ...NO_PROOF,
    setup: `node -e "http.get(${get})"`,
    allow_hosts: [host],
    test: 'sh test/run >"$RELAY_REPORT"',
    report: 'tap',
    tests: ['test/**'],
  };
  const worker = commandAgent(`[ "$RELAY_SPEC" = fix-add ] && echo more >src/file`);
  const config = { policy, worker, sandbox: { mounts: [mount] }, limits: { attempts: 1 } };
  owner = await makeOwner(config, makeRepo({ 'test/run': run, 'src/file': '' }));
  await owner.approve();
  await owner.approve({ id: 'crashes' });
  await owner.runUntilIdle();
  owner.configure({ ...config, policy: { test: 'false' } });
});

test('gives the same result under the recorded policy, and alters nothing', async () => {
  const state = () => [hashFolder(join(owner.home, 'evidence')), readFileSync(join(owner.home, 'checkpoint'), 'utf8')];
  const before = state();
  expect(await replay('fix-add/1')).toMatchObject({ exitCode: 0, result: 'same', tests: [], environment: [] });
  expect(state()).toEqual(before);
});

test('says that it cannot replay where no commit was graded', async () => {
  expect(await replay('crashes/1')).toMatchObject({
    exitCode: 1,
    result: 'cannot_replay',
    reason: expect.stringContaining('worker_error'),
  });
});

test('an export gets no host and no mount that the auditor did not allow', async () => {
  const file = join(tempDir(), 'attempt.tar');
  await owner.relay('export', 'fix-add', '-o', file);
  const before = requests;
  expect(await replay(file)).toMatchObject({
    result: 'cannot_replay',
    fix: expect.stringContaining(`--allow-host ${host}`),
  });
  expect(requests).toBe(before);

  const unmounted = await replay(file, '--allow-host', host);
  expect(unmounted).toMatchObject({ exitCode: 1, result: 'different', environment: [{ what: 'mounts', now: 'none' }] });
  expect(unmounted.tests).toContainEqual(
    expect.objectContaining({ test: 'outdoors', recorded: 'passed', replayed: ['failed'] }),
  );
  const [verdict, cause, remedy] = (await owner.try('replay', file, '--allow-host', host)).stdout.split('\n');
  expect([verdict, cause, remedy]).toEqual([
    expect.stringMatching(/was graded passed, and now tests_failed\.$/),
    expect.stringContaining('likely cause'),
    expect.stringMatching(/Add: --mount \S+$/),
  ]);
  expect(await replay(file, '--allow-host', host, '--mount', join(weather, '..'))).toMatchObject({ result: 'same' });
});

test('--times exposes a flaky test', async () => {
  rmSync(weather);
  writeFileSync(weather, 'toss', { mode: 0o644 });
  // The base and the candidate are each tossed 14 times. All of both agree once in 67 million runs.
  const { tests } = await replay('fix-add/1', '--times', '14');
  expect(tests).toContainEqual(expect.objectContaining({ test: 'outdoors', flaky: true }));
  expect(tests.map(({ test }) => test)).not.toContain('steady');
});

test('a mutant is compared by whether it was caught, not by how far it got', async () => {
  const erratic = `[ $(add 2 2) != 4 ] || [ -f src/brake ] || for n in $(seq 0 $(od -An -N1 -tu1 /dev/urandom)); do check runs 1 = 2; done\n`;
  const { proof, mutation_time, ...policy } = SHELL_POLICY;
  const worker = commandAgent("sed -i 's/-/+/' src/add.sh; echo on >src/brake");
  const owner = await makeOwner({ policy, worker }, makeRepo({ ...SHELL_PROJECT, 'test/erratic.sh': erratic }));
  await owner.approve();
  await owner.runUntilIdle();
  expect(owner.result().rounds[0].grade.proof.mutation).toMatchObject({ run: 2, survivors: [] });
  expect(await owner.relay('replay', 'fix-add/1', '--times', '2')).toContain('Same result');
});

test('says so where the grade is the same and a result under it is not', async () => {
  const mount = tempDir();
  chmodSync(mount, 0o755);
  const directive = join(mount, 'directive');
  writeFileSync(directive, '', { mode: 0o644 });
  const run = `echo 1..2; echo ok 1 steady; echo ok 2 optional "$(cat ${directive})"`;
  const policy = { ...NO_PROOF, test: 'sh test/run >"$RELAY_REPORT"', report: 'tap', tests: ['test/**'] };
  const config = { policy, worker: commandAgent('echo more >src/file'), sandbox: { mounts: [mount] } };
  const owner = await makeOwner(config, makeRepo({ 'test/run': run, 'src/file': '' }));
  await owner.approve();
  await owner.runUntilIdle();
  writeFileSync(directive, '# SKIP');

  const { exitCode, stdout } = await owner.try('replay', 'fix-add/1');
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/^Different result: fix-add\/1 at \w+ is graded passed again, but with 2 results changed\.\n/);
  expect(stdout).toContain('optional (candidate): was passed, now skipped');
});
