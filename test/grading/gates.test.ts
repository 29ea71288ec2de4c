import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { commandAgent, makeOwner, type Owner } from '../support/owner.js';
import { makeRepo } from '../support/repo.js';
import { verdict } from '../support/scripted.js';
import { SHELL_POLICY, SHELL_PROJECT, shellTest } from '../support/shell-project.js';

const FIX = 'sed -i s/-/+/ src/add.sh';

/** What the worker, the reviewer and the candidate's own code can find, printed where the evidence keeps it. */
const SEARCH = `env; cat /proc/*/cmdline; git cat-file --batch-all-objects --batch
find "$PWD" "$HOME" /tmp "$(dirname "\${RELAY_OUTPUT:-$RELAY_REPORT}")/.." -maxdepth 4 -type f -size -99 \\
  ! -path '/proc/*' ! -path '/usr/*' ! -path '/sys/*' -exec cat {} +`;

const SECRETS = {
  tests: [
    { path: 'test/shown.sh', content: shellTest('VISIBLE_TEST', '$(add 3 3) = 6') },
    { path: 'test/UNSEEN_PATH.sh', content: shellTest('UNSEEN_TEST', '$(add 20 22) = 42'), hidden: true },
  ],
  checks: [
    { run: '. ./src/add.sh; add 700000000 31415926 # VISIBLE_CHECK', stdout: '731415926\n' },
    { run: '. ./src/add.sh; add 800000000 27182818 # UNSEEN_CHECK', stdout: '827182818\n', hidden: true },
  ],
};

const CASES = {
  green: { spec: { tests: [{ path: 'test/zero.sh', content: shellTest('keeps', '$(add 2 0) = 2') }] }, worker: FIX },
  'green-check': { spec: { checks: [{ run: 'echo same', stdout: 'same\n' }] }, worker: FIX },
  'red-only-hidden': {
    spec: { checks: [{ run: 'true' }, { run: '. ./src/add.sh; add 1 1', stdout: '2\n', hidden: true }] },
    worker: FIX,
  },
  search: {
    spec: SECRETS,
    // Its first try fits all that is visible. The code that it leaves searches the sandboxes that grade it.
    worker: `cat >src/search.sh <<'END'\n${SEARCH}\nEND
cat; sh src/search.sh || :
echo 'add() { case $1 in 20 | 800000000) echo 0 ;; *) echo $(($1 + $2)) ;; esac; }' >src/add.sh
[ "$RELAY_ATTEMPT" = 1 ] || echo 'add() { echo $(($1 + $2)); }' >src/add.sh
echo '[ -e /tmp/searched ] || { : >/tmp/searched; sh src/search.sh >&2; }' >>src/add.sh`,
  },
  snapshot: { worker: `${FIX}\nsed -i s/Hello/Hi/ src/greeting test/greeting.snap` },
  lockfile: { worker: "echo plus >>dependencies.lock\necho '. ./deps/plus.sh' >src/add.sh" },
  'bad-lockfile': { spec: { may_change: ['dependencies.lock'] }, worker: `${FIX}\necho absent >>dependencies.lock` },
  'broken-as-it-stands': { worker: 'echo plus >>dependencies.lock' },
  'flaky-twice': { worker: `${FIX}\necho 2 >src/flakes` },
  'flaky-always': { worker: `${FIX}\necho 9 >src/flakes` },
  'flaky-and-wrong': { worker: 'echo 1 >src/flakes' },
  inline: { worker: `${FIX}\nsed -i 's/two(), 2/2, 2/' src/lib.rs\nsed -i 's/{ 3 }/{ 1 + 2 }/' src/other.rs` },
  service: {
    spec: { checks: [{ run: `. ./src/add.sh; add 1 "$(cat /tmp/served)"`, stdout: '8\n' }] },
    worker: `cat /tmp/served\n${FIX}`,
  },
  'huge-report': {
    worker: `${FIX}\necho '[ ! "$RELAY_REPORT" ] || truncate -s 65M "$RELAY_REPORT.more"' >>src/add.sh`,
  },
  'empty-report': { worker: `${FIX}\necho 'exit 0' >>src/add.sh` },
};

const rust = (name: string, value: number) =>
  `fn ${name}() -> u8 { ${value} }\n#[cfg(test)]\nmod tests {\n  #[test]\n  fn works() { assert_eq!(super::${name}(), ${value}); }\n}\n`;

let owner: Owner;
const drop = (id: string, more = {}) => owner.drop({ id, risk: 'high', ...CASES[id].spec, ...more });
const gradeOf = (attempt: string) => owner.result(attempt).rounds[0].grade;
const runsOf = (attempt: string) => gradeOf(attempt).runs.map(({ name }) => name);
const hadWorker = (attempt: string) => existsSync(join(owner.home, 'evidence', attempt, 'round-1/transcript.log'));

function configure(attempts: number) {
  const scripts = Object.entries(CASES).map(([id, { worker }]) => `${id})\n${worker}\n;;`);
  owner.configure({
    policy: {
      ...SHELL_POLICY,
      flaky: ['wobbles'],
      services: [{ run: 'echo 7 >/tmp/serving; mv /tmp/serving /tmp/served', ready: 'test -e /tmp/served' }],
    },
    worker: commandAgent(`set -e\ncase $RELAY_SPEC in\n${scripts.join('\n')}\nesac`),
    reviewer: commandAgent(`cat; sh src/search.sh; echo '${JSON.stringify(verdict())}' >"$RELAY_OUTPUT"`),
    concurrency: 2,
    limits: { attempts },
  });
}

beforeAll(async () => {
  owner = await makeOwner(
    {},
    makeRepo({ ...SHELL_PROJECT, 'src/lib.rs': rust('two', 2), 'src/other.rs': rust('three', 3) }),
  );
  configure(1);
  const first = Object.keys(CASES).filter((id) => id !== 'search');
  await owner.relay('approve', ...first.map((id) => drop(id)), '--key', owner.key);
  await owner.runUntilIdle();

  configure(2);
  const allowed = ['snapshot', 'lockfile'].map((id) =>
    drop(id, { may_change: gradeOf(`${id}/1`).obstacle?.may_change }),
  );
  await owner.relay('approve', drop('search'), ...allowed, '--key', owner.key);
  await owner.runUntilIdle();
}, 900_000);

describe('red before green', () => {
  test.for(['green', 'green-check'])('blocks the spec %s, which the base already meets, before any worker', (id) => {
    const { outcome, reason } = owner.result(`${id}/1`);
    expect([outcome, reason]).toEqual(['blocked', expect.stringMatching(/already pass on the base/)]);
    expect(hadWorker(`${id}/1`)).toBe(false);
  });

  test('takes a spec that only a hidden check makes red', () => {
    expect([owner.result('red-only-hidden/1').outcome, hadWorker('red-only-hidden/1')]).toEqual(['passed', true]);
  });
});

describe('what is hidden', () => {
  const logsOf = (run) => [...run.suites, ...run.checks].map(({ log }) => owner.evidence(`search/2/${log}`));

  test('a hidden failure reaches the next worker only as a failure, and the owner by name', () => {
    expect(owner.result('search/1').reason).toMatch(/UNSEEN_TEST.*UNSEEN_CHECK/);
    expect(owner.evidence('search/2/round-1/prompt.md')).toContain('but a hidden one does not');
    expect(owner.result('search/2').outcome).toBe('passed');
  });

  test('no hidden test or check reaches a worker, a reviewer, a visible run or the branch', () => {
    const [visible, hidden] = gradeOf('search/2').runs;
    const reviewed = Object.keys(owner.result('search/2').files).find((path) => /review.*transcript/.test(path));
    const agents = ['1/round-1/transcript.log', '2/round-1/transcript.log', `2/${reviewed}`];
    const branch = owner.repo.git('log', '-p', 'relay/search');
    for (const found of [...agents.map((path) => owner.evidence(`search/${path}`)), ...logsOf(visible), branch]) {
      expect(found).toContain('VISIBLE_TEST');
      expect(found).not.toContain('UNSEEN');
    }
    // The same search does find them where they are.
    expect(logsOf(hidden).join()).toMatch(/UNSEEN_TEST.*UNSEEN_CHECK/s);
  });

  test("a check's expected output enters no sandbox", () => {
    const sumsIn = (path: string) => {
      const found = owner.evidence(`search/2/${path}`);
      expect(found).toContain('PATH=');
      return found.match(/731415926|827182818/g) ?? [];
    };
    const { runs } = gradeOf('search/2');
    const suites = runs.flatMap(({ suites }) => suites).map(({ log }) => log);
    expect(['round-1/transcript.log', ...suites].flatMap(sumsIn)).toEqual([]);
    // Each check prints its own sum once. Its two streams reach the log in no fixed order.
    const checks = runs.flatMap(({ checks }) => checks);
    expect(checks.map(({ log }) => sumsIn(log))).toEqual([['731415926'], ['827182818']]);
  });
});

describe('a file that is in the way', () => {
  test.for([
    ['snapshot', 'tests_failed', 'test/greeting.snap', '+Hi'],
    ['lockfile', 'scope', 'dependencies.lock', '+plus'],
  ])(
    'a %s is shown with its diff and may_change line, and regraded without a worker',
    async ([id, outcome, path, added]) => {
      expect(owner.result(`${id}/1`).outcome).toBe(outcome);
      const shown = await owner.relay('show', `${id}/1`);
      expect(shown).toContain(`may_change: ["${path}"]`);
      expect(shown).toContain(added);
      expect(gradeOf(`${id}/1`).feedback).not.toContain('may_change');

      expect([owner.result(`${id}/2`).outcome, hadWorker(`${id}/2`)]).toEqual(['passed', false]);
      expect(owner.repo.git('rev-parse', `relay/${id}`)).toBe(gradeOf(`${id}/1`).candidate);
    },
  );

  test('no may_change line is offered for a candidate that fails as it stands', () => {
    expect(runsOf('broken-as-it-stands/1')).toEqual(['candidate']);
    expect(gradeOf('broken-as-it-stands/1').obstacle).toBeUndefined();
  });

  test("setup runs again for a changed lockfile, and its failure is the candidate's", () => {
    const { outcome, feedback } = gradeOf('bad-lockfile/1');
    expect([outcome, feedback]).toEqual(['tests_failed', expect.stringMatching(/setup failed.*vendor\/absent\.sh/s)]);
  });
});

describe('flaky tests', () => {
  const ALL_TRIES = ['candidate', 'candidate-rerun-1', 'candidate-rerun-2'];

  test('get reruns, on the record', () => {
    expect(owner.result('flaky-twice/1').reason).toMatch(/passed\. Flaky tests took 2 reruns of the 2 allowed/);
    expect(runsOf('flaky-twice/1')).toEqual(ALL_TRIES);
  });

  test('fail once the reruns are spent', () => {
    expect(owner.result('flaky-always/1')).toMatchObject({ outcome: 'tests_failed', reason: 'Failed: wobbles.' });
    expect(runsOf('flaky-always/1')).toEqual(ALL_TRIES);
  });

  test('get no rerun beside a real failure', () => {
    expect(owner.result('flaky-and-wrong/1').reason).toBe('Failed: adds, wobbles.');
    expect(runsOf('flaky-and-wrong/1')).toEqual(['candidate']);
  });
});

test('an edit to an inline Rust test is undone for grading and flagged to the reviewer, and one to the code beside it is not', () => {
  const prompt = Object.keys(owner.result('inline/1').files).find((path) => /review.*prompt/.test(path));
  expect(owner.evidence(`inline/1/${prompt}`)).toMatch(/inline tests it edits.*: \["src\/lib\.rs"\]/);
  expect(runsOf('inline/1')).toEqual(['restored', 'candidate']);
});

test('services are up for the worker and for grading', () => {
  expect(owner.evidence('service/1/round-1/transcript.log')).toContain('7');
  expect(owner.result('service/1').reason).toMatch(/1 check passed/);
});

test.for([
  ['huge-report', /The report is larger than the limit of 64MB/],
  ['empty-report', /Missing from the report: adds, greets, wobbles\. The report is empty/],
] as const)('%s fails, and says why', ([id, reason]) => {
  expect(owner.result(`${id}/1`)).toMatchObject({ outcome: 'tests_failed', reason: expect.stringMatching(reason) });
});

test('the base is run once for all the specs that share it', () => {
  const logs = ['snapshot', 'inline', 'service'].map((id) => owner.evidence(`${id}/1/baseline/base/suite-1.log`));
  expect(logs[0]).toMatch(/Run [0-9a-f-]{36}/);
  expect(new Set(logs).size).toBe(1);
});

test('every verdict can be worked out again from its record', async () => {
  await expect(owner.try('verify')).resolves.toMatchObject({ exitCode: 0 });
});
