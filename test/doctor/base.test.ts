import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { makeOwner } from '../support/owner.js';
import { makeRepo } from '../support/repo.js';
import { SHELL_POLICY, SHELL_PROJECT, shellTest } from '../support/shell-project.js';

async function doctorOn(files: Record<string, string>, policy: object = SHELL_POLICY) {
  const owner = await makeOwner({ policy }, makeRepo({ ...SHELL_PROJECT, ...files }));
  const examine = async () =>
    JSON.parse((await owner.try('doctor', '--json')).stdout).findings.filter(({ topic }) => topic === 'tests');
  return { owner, examine, findings: await examine() };
}

/** The lines of a fix, read as an owner would paste them. */
const linesOf = ({ fix }) => parse(fix.slice(fix.indexOf('\n')));

test('doctor finds a red and a flaky base, and the lines that it offers settle both', async () => {
  const { owner, examine, findings } = await doctorOn({
    'src/flakes': '1\n',
    'test/odd.sh': shellTest(`'says: "no" [1]'`, '1 = 2'),
  });
  const offered = findings.map(linesOf);
  expect(offered).toEqual([{ known_failing: ['adds', 'says: "no" [1]'] }, { flaky: ['wobbles'] }]);

  owner.configure({ policy: Object.assign({}, SHELL_POLICY, ...offered) });
  expect(await examine()).toMatchObject([{ level: 'ok', message: expect.stringContaining('4 tests') }]);
});

test('doctor finds a build that rewrites tracked files, and the line that it offers settles even those among the tests', async () => {
  const policy = { ...SHELL_POLICY, known_failing: ['adds'], build: 'echo more | tee -a vendor/plus.sh test/*.txt' };
  const { owner, examine, findings } = await doctorOn({ 'test/[made].txt': '' }, policy);
  expect(findings).toMatchObject([{ level: 'problem' }]);
  expect(linesOf(findings[0])).toEqual({ generated: ['test/\\[made].txt', 'vendor/**'] });

  owner.configure({ policy: { ...policy, ...linesOf(findings[0]) } });
  expect(await examine()).toMatchObject([{ level: 'ok' }]);
});

test('doctor finds no fault with tests that save a file or have random names, and names a linter that fails', async () => {
  const policy = { ...SHELL_POLICY, known_failing: ['adds'], suites: [{ name: 'style', test: 'false', lint: true }] };
  const script = `date >test/last.txt\n${shellTest('"saves $(date +%N)"', '1 = 1')}`;
  const { findings } = await doctorOn({ 'test/last.txt': '', 'test/save.sh': script }, policy);
  expect(findings).toMatchObject([
    { level: 'ok' },
    { level: 'warning', message: expect.stringMatching(/^Linters that fail.*: style\.$/) },
  ]);
});

test('doctor shows the output of a test command that breaks down', async () => {
  const { findings } = await doctorOn({ 'run-tests': 'echo no such runner >&2; exit 127\n' });
  expect(findings[0].message).toMatch(/report is missing.*status 127.*no such runner/s);
});

test('doctor says what it is waiting for, and gives up on tests that never end', async () => {
  const repo = makeRepo({ ...SHELL_PROJECT, 'run-tests': 'sleep 86400\n' });
  const owner = await makeOwner({ policy: SHELL_POLICY, limits: { timeout: '10s' } }, repo);
  const { stdout, stderr, exitCode } = await owner.try('doctor');
  expect(stderr).toContain('Running the tests (1 of 3)…');
  expect([exitCode, stdout]).toEqual([3, expect.stringContaining('(1 of 3) did not end within `limits.timeout`')]);
});
