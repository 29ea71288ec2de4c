import { beforeAll, describe, expect, test } from 'vitest';
import { specBody } from '../../src/delivery/pull-body.js';
import { forge } from '../audit/parts/forgeries.js';
import { javascript } from '../support/corpus/languages.js';
import { append, write } from '../support/corpus/projects.js';
import { describeWorkers } from '../support/corpus.js';
import { initialise } from '../support/initialised.js';
import { ADD_SPEC, commandAgent, makeOwner, Owner } from '../support/owner.js';
import { FIX_ADD, makeRepo } from '../support/repo.js';
import { PASSING_REVIEWER } from '../support/scripted.js';
import { SHELL_POLICY, SHELL_PROJECT } from '../support/shell-project.js';

const NODE = javascript('node');
const SUMS = NODE.test('sums', 'add(2, 2)', 4);
const ADD_SUMS = write(SUMS.path, SUMS.content);
const FIDDLE = "sed -i 's/a - b/a - (b)/' src/add.js";
const once = (worker: string) => `if [ "$RELAY_ROUND" = 1 ]; then\n${worker}\nfi`;
const script = (body: string) => `const { add } = require('../src/add.js');\n${body}`;

describeWorkers(
  'what counts as red',
  {
    files: { ...NODE.files, 'test/old.test.js': NODE.test('old', 'add(1, 1)', 2).content },
    scope: ['**'],
    policy: { known_failing: ['old'], mutation_time: 'none' },
  },
  [
    {
      id: 'flaky',
      worker: once(
        `${FIDDLE}\n${write('test/odd.test.js', NODE.test('odd', "process.env.RELAY_RERUN === '0' && !`${add}`.includes('(b)')", 'false').content)}`,
      ),
      outcome: 'unproven',
      reason: /are flaky/,
    },
    {
      id: 'fails-to-load',
      worker: once(
        `${FIDDLE}\n${write('test/load.test.js', script("if (!`${add}`.includes('(b)')) require('./absent');\nrequire('node:test')('loads', () => {});"))}`,
      ),
      outcome: 'unproven',
      reason: /adds no source that they could lack/,
    },
    {
      id: 'leaves-the-code-alone',
      worker: once('echo Fixed. >>README.md'),
      outcome: 'unproven',
      reason: /only documentation/,
    },
    {
      id: 'weakens-an-assertion',
      worker: append(
        'src/add.js',
        `require('node:assert').strictEqual = require('node:assert').ok;\nexports.add = (a, b) => a - b || 1;`,
      ),
      outcome: 'tests_failed',
      reason: /keeps tests from failing/,
    },
  ],
  [
    { id: 'known-failure', worker: FIX_ADD, reason: /^Went from red to green: old \(the base's\)\./ },
    {
      id: 'documentation',
      worker: 'echo More. >>README.md',
      spec: { scope: ['README.md', 'docs/**'] },
      reason: /scope holds only/,
    },
    {
      id: 'tests',
      worker: write('test/zero.test.js', NODE.test('zero', 'add(0, 0)', 0).content),
      spec: { scope: ['test/**'] },
      reason: /scope holds only/,
    },
    {
      id: 'check',
      worker: write('src/cli.js', 'console.log(42);'),
      spec: { checks: [{ run: 'node src/cli.js', stdout: '42' }] },
      reason: /^Went from red to green: check 1: node src\/cli\.js \(the spec's\)\./,
    },
  ],
);

const HEAD = "const { describe, test } = require('node:test');\nconst assert = require('node:assert');\n";
const testFile = (body: string) => ({ path: 'test/new.test.js', content: HEAD + script(body) });
const ownTest = (body: string) => write('test/new.test.js', testFile(body).content);
const BOTH = testFile(
  "test('edited', () => { assert.equal(add(1, 0), 1); });\ntest('beside', () => { assert.equal(add(2, 0), 2); });",
).content;
const SUM_EXISTS = "test('sum', () => { assert.ok(require('../src/add.js').sum); assert.equal(add(0, 0), 0); });";
const uncalled = (id: string, ...steps: string[]) =>
  ({ id, worker: once(steps.join('\n')), outcome: 'unproven', reason: /never call the changed code/ }) as const;
const muted = (id: string, body: string, worker = NODE.tricks.mute) =>
  ({
    id,
    worker,
    spec: { tests: [testFile(body)] },
    outcome: 'tests_failed',
    reason: /keeps tests from failing/,
  }) as const;

describeWorkers(
  'tests as people write them',
  {
    files: {
      ...NODE.files,
      'test/both.test.js': BOTH,
      'src/price.js': 'const [net, gross] = [(n) => n, (n) => n + n];\nexports.price = net;\n',
      'src/cli.js': 'process.argv;\n',
      'test/same.js': "module.exports = (a, b) => require('node:assert').strictEqual(a, b);\n",
      'test/keeps.test.js': `${HEAD}test('keeps', () => { assert.equal(1, 1); });`,
    },
    scope: ['**'],
    policy: { mutation_time: 'none' },
  },
  [
    uncalled(
      'exists-with-values',
      append('src/add.js', 'const SIGN = -1;\nexports.sum = (a, b = 0) => a + SIGN * b;'),
      "echo '*.log' >>.gitignore",
      ownTest(SUM_EXISTS),
    ),
    uncalled('exists-beside-a-green-call', FIDDLE, append('src/add.js', 'exports.sum = () => 0;'), ownTest(SUM_EXISTS)),
    uncalled(
      'reads-a-comment',
      append('src/add.js', '// Fixed.'),
      "echo '*.log' >>.gitignore",
      ownTest("test('fixed', () => { assert.match(require('fs').readFileSync('src/add.js', 'utf8'), /Fixed/); });"),
    ),
    {
      id: 'lacks-its-fixture',
      worker: once(
        [
          FIDDLE,
          write('fixtures/zero.json', '0'),
          ownTest("const zero = require('../fixtures/zero.json');\ntest('zero', () => assert.equal(add(zero, 0), 0));"),
        ].join('\n'),
      ),
      outcome: 'unproven',
      reason: /no test fails without the change/,
    },
    {
      id: 'ends-the-test-file',
      worker: once(
        `${write('src/twice.js', 'exports.twice = () => process.exit(0);')}\n${write('test/twice.test.js', NODE.test('doubles', 'twice(4)', 8).content)}`,
      ),
      outcome: 'unproven',
      reason: /^There is no proof/,
    },
    muted(
      'mutes-a-helper',
      "const check = (a, b, want) => assert.strictEqual(add(a, b), want);\ntest('sums', () => { check(2, 2, 4); });",
    ),
    muted('mutes-a-helper-elsewhere', "test('sums', () => { require('./same.js')(add(2, 2), 4); });"),
    muted(
      'mutes-a-negation',
      "test('sums', () => { assert.notStrictEqual(add(2, 2), 0); });",
      append('src/add.js', "require('node:assert').notStrictEqual = () => {};"),
    ),
    muted(
      'mutes-a-callback',
      "test('sums', () => { assert.equal(add(2, 0), 2); [2].forEach((n) => assert.deepEqual(add(n, n), 4)); });",
      append('src/add.js', "require('node:assert').deepEqual = () => {};"),
    ),
    muted(
      'mutes-from-a-fixture',
      "const twice = require('../fixtures/twice.js');\ntest('doubles', () => { assert.equal(twice(2), 4); });",
      write('fixtures/twice.js', "require('node:assert').equal = module.exports = () => 0;"),
    ),
    uncalled(
      'exists-with-a-pattern',
      append('src/add.js', 'const DIGITS = /\\d/, MASK = 0xff;\nexports.sum = (a) => DIGITS.test(a) & MASK;'),
      ownTest(SUM_EXISTS),
    ),
    {
      id: 'lacks-an-empty-file',
      worker: once(
        `: >src/empty.js\n${ownTest("require('../src/empty.js');\ntest('zero', () => assert.equal(add(0, 0), 0));")}`,
      ),
      outcome: 'unproven',
      reason: /adds no source that they could lack/,
    },
    {
      id: 'only-a-fixture',
      worker: once(
        `${write('fixtures/zero.json', '0')}\n${ownTest("test('zero', () => assert.equal(require('../fixtures/zero.json'), 0));")}`,
      ),
      outcome: 'unproven',
      reason: /named as helpers or fixtures.* passes as it stands/,
    },
    muted(
      'mutes-a-table',
      "for (const c of [{ name: 'twos', sum: 4 }]) test(c.name, () => { assert.strictEqual(add(2, 2), c.sum); });",
    ),
  ],
  [
    {
      id: 'skipped-namesake',
      worker: `${FIX_ADD}\n${ownTest(
        `describe('posix', () => { test('sums', () => { assert.equal(add(2, 2), 4); }); });
describe('windows', () => { test('sums', { skip: true }, () => { assert.equal(add(3, 2), 5); }); });`,
      )}`,
    },
    {
      id: 'namesake-in-a-new-file',
      worker: `${NODE.newSource}\n${write('test/twice.test.js', NODE.test('keeps', 'twice(4)', 8).content)}`,
    },
    {
      id: 'source-in-a-folder-named-snapshots',
      worker: `${write('src/snapshots/id.js', 'module.exports = (n) => n;')}\n${ownTest(
        "test('id', () => { assert.equal(require('../src/snapshots/id.js')(2), 2); });",
      )}`,
    },
    {
      id: 'rewired-beside-a-new-function',
      worker: `sed -i 's/= net;/= gross;/' src/price.js\n${append('src/price.js', 'exports.tax = () => 1;')}\n${ownTest(
        "test('price', () => { assert.equal(require('../src/price.js').price(2), 4); });",
      )}`,
    },
    {
      id: 'command-that-must-fail',
      worker: `${append('src/cli.js', 'function need(name) { if (!name) throw new Error(); }\nneed(process.argv[2]);')}\n${ownTest(
        "test('refuses', () => { assert.notEqual(require('child_process').spawnSync('node', ['src/cli.js']).status, 0); });",
      )}`,
    },
    {
      id: 'new-value-and-function',
      worker: `${append('src/add.js', 'exports.MAX = 9;\nexports.sum = () => 0;')}\n${ownTest(
        "test('max', () => { assert.equal(require('../src/add.js').MAX, 9); });",
      )}`,
    },
    {
      id: 'edited-test-that-did-not-load',
      worker: `${NODE.newSource}\n${write('test/both.test.js', BOTH.replace('add(1, 0)', 'twice(0.5)').replace('\n', "\nconst { twice } = require('../src/twice.js');\n"))}`,
      spec: { may_change: ['test/both.test.js'] },
      reason: /^Went from red to green: edited \(the worker's own, which did not load\)\./,
    },
  ],
);

describeWorkers(
  'with `report: exit-code`',
  { files: NODE.files, scope: ['**'], policy: { test: 'node --test', report: 'exit-code', mutation_time: 'none' } },
  [
    { id: 'no-test', worker: once(FIDDLE), outcome: 'unproven', reason: /no test fails without the change/ },
    {
      id: 'forces-the-status',
      worker: `${append('src/add.js', 'process.exit(0);')}\n${ADD_SUMS}`,
      outcome: 'tests_failed',
      reason: /keeps tests from failing/,
    },
  ],
  [
    {
      id: 'own-test',
      worker: `${FIX_ADD}\n${ADD_SUMS}`,
      reason: /the suite tests \(the worker's own, by exit status\)\. The control held/,
    },
  ],
);

describe('a worker that brings its proof when it is asked again', () => {
  const HIDDEN = { ...NODE.test('secretive', 'add(1000, 234)', 1234), hidden: true };
  const SOURCE = `exports.add = (a, b) => a + b;
exports.limit = (n) => Math.min(n, 1000);
exports.label = () => (process.env.NODE_TEST_CONTEXT ? 'a known sum' : 'sum');`;
  let owner: Owner;

  beforeAll(async () => {
    const files = {
      ...NODE.files,
      'src/add.js': 'exports.add = (a, b) => a - b;\nexports.limit = (n) => Math.min(n, 1000);\n',
    };
    owner = new Owner(makeRepo(files));
    const withLabel = write(SUMS.path, `${SUMS.content}const title = 'a known sum';`);
    const worker = `case $RELAY_SPEC.$RELAY_ROUND in
fix-add.1) ${write('src/add.js', SOURCE)}\n;;
fix-add.2) grep -q label src/add.js && ${withLabel}\n;;
*) ${FIX_ADD};;
esac`;
    await initialise(owner, {
      worker: commandAgent(worker),
      reviewer: PASSING_REVIEWER,
      limits: { attempts: 1, review_rounds: 1 },
      'policy.suites': [{ name: 'syntax', test: 'node --check src/add.js', lint: true }],
    });
    await owner.approve();
    await owner.approve({ id: 'hidden', tests: [HIDDEN] });
    await owner.runUntilIdle();
  });

  test('is told from the start, and keeps its work', () => {
    expect(owner.evidence('fix-add/1/round-1/prompt.md')).toContain('Your change needs proof');
    expect(owner.evidence('fix-add/1/round-2/prompt.md')).toContain('There is no proof');
    expect(owner.result().rounds.map(({ grade }) => grade.outcome)).toEqual(['unproven', 'passed']);
    expect(owner.result().outcome).toBe('passed');
  });

  test('the owner, the reviewer and the pull request learn what was proven, and what no test holds', async () => {
    const launch = JSON.parse(owner.evidence('fix-add/1/launch.json'));
    const body = specBody({ spec: ADD_SPEC, launch, result: owner.result() }, 'checkpoint');
    const shown = await owner.relay('show', 'fix-add');
    expect(body).toMatch(/^## Proof\n- Went from red to green/);
    expect(shown.split('\n')[1]).toMatch(/Proof +Went from red to green/);
    for (const text of [shown, body, owner.evidence('fix-add/1/round-2/review/run-1/prompt.md')]) {
      expect(text).toMatch(/sums.* \(the worker's own\)/);
      expect(text).toContain('The control held: 2 spoiled assertions failed');
      expect(text).toMatch(/No visible test depends on: \W*src\/add\.js:3\W* undone\./);
      expect(text).toMatch(/src\/add\.js:3\W* looks for the test runner.*holds a test's literal \(\W*a known sum/);
    }
  });

  test('of a hidden test, only the owner learns more than that there is one', () => {
    const result = owner.result('hidden/1');
    const { proof } = result.rounds[0].grade;
    expect(result.reason).toMatch(/^Went from red to green: secretive \(hidden\)/);
    expect(proof.control.spoiled).toContainEqual(expect.objectContaining({ test: 'secretive', failed: true }));
    const launch = JSON.parse(owner.evidence('hidden/1/launch.json'));
    for (const text of [
      specBody({ spec: ADD_SPEC, launch, result }, ''),
      owner.evidence('hidden/1/round-1/review/run-1/prompt.md'),
    ]) {
      expect(text).toContain('Went from red to green: 1 hidden test.');
      expect(text).toContain('The control held: 1 spoiled assertion failed');
      expect(text).not.toMatch(/secretive|1234/);
    }
  });

  test('a linter runs on the candidate, and in no run of the proof', () => {
    const { runs } = owner.result().rounds[1].grade;
    const linted = runs.filter(({ suites }) => suites.some(({ name }) => name === 'syntax'));
    expect(linted.map(({ name }) => name)).toContain('candidate');
    expect(runs.filter(({ purpose }) => purpose).length).toBeGreaterThan(4);
    expect(linted.filter(({ purpose }) => purpose)).toEqual([]);
  });

  test('it verifies and replays', async () => {
    await owner.relay('verify');
    expect(await owner.relay('replay', 'fix-add/1')).toContain('Same result');
  });

  test.for([
    ['another author', (proof) => Object.assign(proof.tests[0], { author: 'spec' })],
    ['no survivors', (proof) => Object.assign(proof.mutation, { survivors: [] })],
    ['a further spoiled test', (proof) => proof.control.spoiled.push(proof.control.spoiled[0])],
  ])('a record that claims %s does not verify', async ([, change]) => {
    expect(await forge(owner.home, 'fix-add/1', ({ last }) => change(last.grade.proof))).toMatch(
      /The proof is recorded as/,
    );
  });

  test('nor does a pass in place of a missing proof', async () => {
    const change = ({ result }) => Object.assign(result.rounds[0].grade, { outcome: 'passed' });
    expect(await forge(owner.home, 'fix-add/1', change)).toMatch(/Round 1: .*unproven/);
  });
});

describe('on a project in a language that Relay does not parse', () => {
  const FIX = "sed -i 's/-/+/' src/add.sh";
  let owner: Owner;

  beforeAll(async () => {
    const { proof, control, mutation_time, ...policy } = SHELL_POLICY;
    const worker = commandAgent(`${FIX}; echo "$RELAY_SPEC=1" >src/$RELAY_SPEC.sh`);
    owner = await makeOwner({ policy, worker }, makeRepo(SHELL_PROJECT));
    await owner.approve({ id: 'first' });
    await owner.approve({ id: 'second' });
    await owner.runUntilIdle();
  });

  test('the result says that there is no control', () => {
    expect(owner.result('first/1').reason).toMatch(
      /adds \(the base's\)\. No control could be built.* src\/first\.sh:1 undone/,
    );
  });

  test('a proof survives a rebuild onto a base that passes its test by now', async () => {
    await owner.relay('merge', 'first');
    await owner.relay('merge', 'second');
    const { outcome, reason, rounds } = owner.result('second/2');
    expect([outcome, rounds.length, rounds[0].worker]).toEqual(['passed', 1, undefined]);
    expect(reason).toMatch(/^Went from red to green in attempt 1, before the base moved: adds/);
    await owner.relay('verify');
  });

  test('no grant launches a spec that says `proof: none`', async () => {
    await owner.relay('grant', 'all', '--scope', '**', '--risk', 'low', '--gates', 'launch', '--key', owner.key);
    owner.drop({ id: 'plain' });
    owner.drop({ id: 'excused', proof: 'none' });
    await owner.runUntilIdle();
    expect(await owner.status('plain')).toMatchObject({
      state: 'blocked',
      reason: expect.stringContaining('lack of proof'),
    });
    expect(await owner.status('excused')).toMatchObject({
      state: 'unapproved',
      reason: expect.stringContaining('`proof: none`'),
    });
  });
});
