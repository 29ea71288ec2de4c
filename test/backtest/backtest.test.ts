import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hashFolder } from '../../src/evidence/hashes.js';
import { commandAgent, makeOwner, type Owner } from '../support/owner.js';
import { makeRepo } from '../support/repo.js';
import { FULL } from '../support/sample.js';
import { SHELL_POLICY, SHELL_PROJECT, shellTest } from '../support/shell-project.js';
import { tempDir } from '../support/temp.js';
import { inStore, processesWith, startDaemon, until, untilState } from '../support/watch.js';

const policy = { ...SHELL_POLICY, proof: 'required', control: 'required', mutation_time: '1m' };
const MENDED = { 'src/add.sh': 'add() { echo $(($1 + $2)); }\n' };
const NAMED = { 'src/name': 'Ada\n', 'test/name.sh': shellTest('names', '"$(cat src/name)" = Ada') };

async function backtest(owner: Owner, ...args: string[]) {
  const { exitCode, stdout, stderr } = await owner.try('backtest', ...args, '--json');
  return { exitCode, stderr, ...JSON.parse(stdout) };
}

test('each commit gets the verdict of an attempt, and none passes without its code', async () => {
  const repo = makeRepo(SHELL_PROJECT);
  repo.commit(NAMED, 'Add a name, while add() is broken');
  repo.commit(MENDED, 'Mend add()');
  repo.commit({ 'src/other': '1', 'README.md': 'Other.' }, 'No test');
  repo.commit({ 'src/greeting': 'Hi\n', 'test/greeting.snap': 'Hi\n', 'src/other': '2' }, 'Edit a test');
  repo.commit({ 'src/name': 'Bob\n' }, 'Break a test');
  repo.commit({ 'dependencies.lock': 'absent' }, 'Break setup');
  repo.commit({ 'src/other': '3' }, 'On a parent that cannot be installed');
  repo.commit({ 'dependencies.lock': '', 'src/add.sh': 'exit 9\n' }, 'Mend setup, and break the runner');
  repo.commit({ 'src/other': '4' }, 'On a parent that cannot be run');
  const owner = await makeOwner({ policy }, repo);
  const kept = join(tempDir(), 'logs');

  const { exitCode, stderr, complete, summary, commits } = await backtest(owner, '--keep', kept);
  const notPassed = (outcome: string) => ({ passed: false, outcome });
  const uninstalled = {
    verdict: 'unrunnable',
    reason: expect.stringContaining('vendor/absent.sh'),
    without_code: null,
  };
  expect(commits).toMatchObject([
    {
      verdict: 'passed',
      graded_by: 'tests',
      proof: [{ id: 'names', red: 'failure' }],
      known_failing: ['adds'],
      without_code: notPassed('tests_failed'),
    },
    { verdict: 'passed', proof: [{ id: 'adds' }], known_failing: [], without_code: notPassed('no_change') },
    { verdict: 'asked', asks: [{ kind: 'proof' }], without_code: notPassed('unproven') },
    {
      verdict: 'asked',
      asks: [{ kind: 'files', paths: ['test/greeting.snap'] }],
      without_code: notPassed('tests_failed'),
    },
    { verdict: 'refused', outcome: 'tests_failed', reason: 'Failed: names.', known_failing: [] },
    uninstalled,
    uninstalled,
    { verdict: 'unrunnable', reason: expect.stringContaining('exited with status 9') },
  ]);
  expect({ exitCode, complete, summary }).toEqual({
    exitCode: 1,
    complete: true,
    summary: { commits: 8, passed: 2, asked: 2, refused: 1, unrunnable: 3, passed_without_code: 0 },
  });
  expect(Math.min(commits[0].grade_ms, commits[0].plain_run_ms)).toBeGreaterThan(0);
  expect(stderr).toContain(`[5/8] ${commits[4].commit.slice(0, 8)} refused`);

  const logged = (index: number, path: string) => readFileSync(join(commits[index].logs, path), 'utf8');
  expect(commits[4].logs).toBe(join(kept, commits[4].commit.slice(0, 12)));
  const [{ suites }] = JSON.parse(logged(4, 'grade/grade.json')).runs;
  expect(logged(4, suites[0].reports[0])).toMatch(/not ok \d - names/);
  expect(JSON.parse(logged(0, 'grade/grade.json')).proof.mutation).toBeUndefined();
  expect(logged(5, 'setup.log')).toContain('vendor/absent.sh');

  const manual = readFileSync(join(import.meta.dirname, '../../docs/backtest.md'), 'utf8');
  expect(Object.keys({ ...commits[0], ...summary }).filter((key) => !manual.includes(`\`${key}\``))).toEqual([]);
});

test('a pass without the code is shown loudly, and a subject cannot steer the terminal', async () => {
  const repo = makeRepo({ ...SHELL_PROJECT, ...MENDED });
  repo.commit({ 'src/other': '1', 'README.md': 'Other.' }, 'Other\u001b]0;title\u0007 work');
  const owner = await makeOwner(
    { policy: { ...SHELL_POLICY, test: 'RELAY_REPORT=/dev/null; . ./run-tests', report: 'exit-code' } },
    repo,
  );
  const { exitCode, stdout } = await owner.onTerminal(['backtest'], { reject: false });
  expect(exitCode).toBe(1);
  expect(stdout).toContain('grading it without its code…\r\u001b[K');
  expect(stdout).toContain('PASSED WITHOUT ITS CODE. No proof was asked for');
  expect(stdout).toContain('Graded only by exit status');
  expect(stdout).toContain('1 PASSED WITHOUT ITS CODE.');
  expect([stdout.includes(' work'), stdout.includes('\u001b]')]).toEqual([true, false]);
});

test('beside a running daemon, it changes no branch, queue, journal or evidence', async () => {
  const repo = makeRepo({ ...SHELL_PROJECT, ...MENDED });
  const commit = repo.commit(NAMED, 'Add a name');
  const worker = commandAgent('echo "$RELAY_SPEC" >src/other');
  const owner = await makeOwner({ policy, worker }, repo);
  const daemon = startDaemon(owner);
  await owner.approve({ proof: 'none' });
  await untilState(owner, 'passed');
  const state = () => [
    repo.git('for-each-ref'),
    repo.git('status', '--porcelain'),
    hashFolder(join(owner.home, 'evidence')),
    inStore(owner, (store) => [store.head(), store.specs()]),
  ];
  const before = state();

  const table = await owner.relay('backtest');
  expect(table).toMatch(
    new RegExp(`${commit.slice(0, 8)} +passed +tests fail +[\\d.]+ s \\([\\d.]+x\\) +[\\d.]+ s +Add a name\n`),
  );
  expect(table).toContain('Went from red to green: names.');
  expect(table).toContain('1 commit: 1 passed, 0 would have asked you, 0 refused, 0 unrunnable. None passed');
  expect(state()).toEqual(before);
  expect(daemon.process.exitCode).toBeNull();
});

test('what an unmerged branch installs is kept apart from the cache that attempts use', async () => {
  const repo = makeRepo({ ...SHELL_PROJECT, ...MENDED });
  repo.git('checkout', '-qb', 'theirs');
  repo.commit({ 'src/other': '1' });
  repo.commit({ 'src/other': '2' });
  const owner = await makeOwner({ policy }, repo);
  expect((await backtest(owner, 'theirs')).commits).toMatchObject([{ verdict: 'asked' }]);
  expect(readdirSync(join(owner.home, 'cache'))).toEqual(['unmerged']);
});

test('Ctrl-C ends the run, leaves nothing behind, and prints what there is', async () => {
  const marker = `hang-${process.pid}-backtest`;
  const repo = makeRepo(SHELL_PROJECT);
  repo.commit(MENDED);
  repo.commit({ 'src/add.sh': `sh -c 'sleep 600; :' ${marker}\n` });
  const owner = await makeOwner({ policy }, repo);
  owner.env.TMPDIR = tempDir();
  const running = owner.try('backtest', '--json');
  await until(() => processesWith(marker).length > 0, 'the test that hangs');
  running.kill('SIGINT');
  const { exitCode, stdout, stderr } = await running;
  expect([exitCode, stderr.split('\n').at(-1)]).toEqual([1, 'relay: The backtest was interrupted.']);
  expect(JSON.parse(stdout)).toMatchObject({ complete: false, commits: [{ verdict: 'passed', logs: null }] });
  expect([processesWith(marker), readdirSync(owner.env.TMPDIR)]).toEqual([[], []]);
});

// The second case must leave its parent time to end on a busy machine.
test.each([
  { range: 'main', timeout: '1s', verdict: 'unrunnable' },
  ...(FULL ? [{ range: 'main~1', timeout: '20s', verdict: 'refused' }] : []),
])('where tests hang, $range is $verdict', async ({ range, timeout, verdict }) => {
  const repo = makeRepo(SHELL_PROJECT);
  repo.commit({ 'src/add.sh': 'sleep 600\n' });
  repo.commit(MENDED);
  const owner = await makeOwner({ policy, limits: { timeout } }, repo);
  const reason = expect.stringContaining('did not end within');
  expect((await backtest(owner, range)).commits).toMatchObject([{ verdict, reason }]);
});

test('bad input is refused before anything runs', async () => {
  const owner = await makeOwner({ policy }, makeRepo(SHELL_PROJECT));
  for (const [args, said] of [
    [['--last', '0'], '--last takes a number'],
    [['--keep', 'run-tests/logs'], '--keep: ENOTDIR'],
  ] as const) {
    const { exitCode, stdout, stderr } = await owner.try('backtest', ...args);
    expect([exitCode, stdout, stderr]).toEqual([2, '', expect.stringContaining(said)]);
  }
});
