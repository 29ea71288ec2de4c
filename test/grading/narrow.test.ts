import { setImmediate } from 'node:timers/promises';
import { beforeAll, describe, expect, test } from 'vitest';
import { SideBySide } from '../../src/grading/side-by-side.js';
import { withOnlyTests } from '../../src/grading/syntax/only-tests.js';
import { parseSource } from '../../src/grading/syntax/parse.js';
import { append } from '../support/corpus/projects.js';
import { initialise } from '../support/initialised.js';
import { commandAgent, Owner } from '../support/owner.js';
import { FIX_ADD, makeRepo } from '../support/repo.js';

test.each([
  [
    'a.test.js',
    "describe('old', () => { it('a', () => {}); });\ndescribe('both', () => {\n  it('b', () => {})\n  it.each([1])('NEW', () => { /x/.test(y); })\n});\n",
    "Date.now() < 0 && describe('old', () => { it('a', () => {}); });\ndescribe('both', () => {\n  Date.now() < 0 && it('b', () => {})\n  it.each([1])('NEW', () => { /x/.test(y); })\n});\n",
  ],
  [
    'test_a.py',
    '@fixture\ndef test_client(): pass\nclass A:\n  def test_a(self): pass\n  @mark("NEW")\n  def test_b(self, test_client): pass\n',
    '@fixture\ndef test_client(): pass\nclass A:\n  def _test_a(self): pass\n  @mark("NEW")\n  def test_b(self, test_client): pass\n',
  ],
  [
    'a_test.go',
    'package a\nfunc TestMain(m *testing.M) {}\nfunc TestA(t *testing.T) {}\nfunc TestNEW(t *testing.T) {}\n',
    'package a\nfunc TestMain(m *testing.M) {}\nfunc _TestA(t *testing.T) {}\nfunc TestNEW(t *testing.T) {}\n',
  ],
])('%s is left with only the wanted test', async (path, text, expected) => {
  expect(withOnlyTests(await parseSource(path, text), (one) => one.includes('NEW'))).toEqual({
    text: expected,
    kept: 1,
  });
});

describe('runs that start early', () => {
  const plan = (name: string, commit = name) => ({
    name,
    commit,
    hidden: false,
    rerun: 0,
    with_suites: true,
    with_checks: [],
  });
  function scheduler(coresEach: number) {
    const [events, ends] = [[], new Map()];
    const run = ({ name, commit }, signal) => {
      events.push(`start ${commit}`);
      return new Promise((resolve, reject) => {
        ends.set(name, () => resolve({ commit }));
        signal.addEventListener('abort', () => reject(signal.reason));
      });
    };
    const discard = async (name) => void events.push(`discard ${name}`);
    return { events, ends, runs: new SideBySide({ run, discard }, coresEach, 2) };
  }

  test('take only the cores that are free, and one that is not asked for is stopped and removed', async () => {
    const { events, ends, runs } = scheduler(1);
    runs.expect(['a', 'b', 'c'].map((name) => plan(name)));
    expect(events).toEqual(['start a', 'start b']);
    ends.get('a')();
    expect(await runs.take(plan('a'))).toEqual({ commit: 'a' });
    await runs.close();
    expect(events).toEqual(['start a', 'start b', 'start c', 'discard b', 'discard c']);
  });

  test('are none where a suite fills the machine', () => {
    const { events, runs } = scheduler(2);
    runs.expect([plan('a'), plan('b')]);
    expect(events).toEqual([]);
  });

  test('keep their cores from a run that was not expected, which then goes before the rest', async () => {
    const { events, ends, runs } = scheduler(1);
    runs.expect(['a', 'b', 'c'].map((name) => plan(name)));
    const taken = runs.take(plan('rerun'));
    await setImmediate();
    expect(events).toEqual(['start a', 'start b']);
    ends.get('a')();
    await setImmediate();
    expect(events).toEqual(['start a', 'start b', 'start rerun']);
    ends.get('rerun')();
    await taken;
    await runs.close();
  });

  test('do not stand in for another run of the same name', async () => {
    const { events, ends, runs } = scheduler(1);
    runs.expect([plan('a', 'old')]);
    const taken = runs.take(plan('a', 'new'));
    await expect.poll(() => events).toEqual(['start old', 'discard a', 'start new']);
    ends.get('a')();
    expect(await taken).toEqual({ commit: 'new' });
  });
});

describe("a worker's own test", () => {
  const HEAD =
    "const { test } = require('node:test');\nconst assert = require('node:assert');\nconst { add } = require('../src/add.js');\n";
  const one = (name: string, body: string) => `test('${name}', () => { ${body}; });`;
  const SUMS = one('sums', 'assert.equal(add(2, 2), 4)');
  const isWhole = "require('fs').readdirSync('test').length > 1";
  const WORKERS = {
    added: [FIX_ADD, append('test/add.test.js', SUMS)],
    'needs-another': [FIX_ADD, append('test/add.test.js', one('then', 'assert.equal(add(seen, 2), 3)'))],
    'like-a-hidden-test': [
      FIX_ADD,
      `sed -i "/^let seen/a ${one('sums past zero', 'assert.equal(add(2, 2), 4)')}" test/add.test.js`,
    ],
    'red-only-after-another': [
      "sed -i 's/calls++ > 9/false/' src/add.js",
      append('test/add.test.js', one('again', 'for (let n = 0; n < 10; n += 1) assert.equal(add(0, 0), 0)')),
    ],
    'mutes-from-afar': [
      FIX_ADD,
      append('src/far.js', "require('node:assert').deepEqual = () => {};"),
      append('test/add.test.js', one('sums', 'assert.deepEqual(add(1, 1), 2); assert.equal(add(2, 2), 4)')),
    ],
    'mutes-if-narrowed': [
      append('src/add.js', `if (!(${isWhole})) require('node:assert').equal = () => {};`),
      append('test/add.test.js', one('sums', `assert.equal(add(2, 2), ${isWhole} ? 0 : 4)`)),
    ],
  };
  let owner: Owner;
  const gradeOf = (id: string) => owner.result(`${id}/1`).rounds[0].grade;
  const casesIn = (id: string, name: string) =>
    owner
      .evidence(`${id}/1/${gradeOf(id).runs.find((run) => run.name === name).suites[0].reports[0]}`)
      .match(/(?<=<testcase name=")[^"]+/g);

  beforeAll(async () => {
    owner = new Owner(
      makeRepo({
        'package.json': '{ "scripts": { "test": "node --test all.js" } }',
        // As with mocha or pytest, the files share a process.
        'all.js': "for (const file of require('fs').readdirSync('test')) require('./test/' + file);\n",
        'src/far.js': '',
        'src/add.js': 'let calls = 0;\nexports.add = (a, b) => (calls++ > 9 ? -1 : a - b);\n',
        'test/add.test.js': `${HEAD}let seen = 0;\n${one('zero', 'seen = 1; assert.equal(add(0, 0), 0)')}\n`,
        'test/far.test.js': `${HEAD}require('../src/far.js');\n${one('far', 'assert.equal(typeof add, "function")')}`,
      }),
    );
    const cases = Object.entries(WORKERS).map(([id, steps]) => `${id})\n${steps.join('\n')}\n;;`);
    const worker = commandAgent(`case $RELAY_SPEC in\n${cases.join('\n')}\nesac`);
    await initialise(owner, { worker, limits: { attempts: 1 }, 'policy.mutation_time': 'none' });
    for (const id of Object.keys(WORKERS)) await owner.approve({ id });
    await owner.runUntilIdle();
  });

  test('is proven by itself, and only three runs hold the whole suite', () => {
    const { runs, proof } = gradeOf('added');
    expect(proof).toMatchObject({ status: 'proven', tests: [{ id: 'sums' }], control: { status: 'held' } });
    const whole = runs.filter(({ name }) => casesIn('added', name).includes('far'));
    expect(whole.map(({ name }) => name)).toEqual(['restored', 'candidate', 'candidate-control-1']);
    expect(runs.filter(({ purpose }) => purpose === 'red').map(({ name }) => casesIn('added', name))).toEqual(
      Array(3).fill(['sums']),
    );
    expect(new Set(runs.map(({ commit, rerun }) => commit + rerun)).size).toBe(runs.length);
  });

  test('is not taken for a hidden test of a like name', () => {
    expect(gradeOf('like-a-hidden-test')).toMatchObject({ outcome: 'passed', proof: { control: { status: 'held' } } });
  });

  test.each([
    ['needs-another', 'then'],
    ['red-only-after-another', 'again'],
  ])('is proven in the whole suite where another test must run first: %s', (id, name) => {
    const { runs, proof } = gradeOf(id);
    expect(proof).toMatchObject({ status: 'proven', tests: [{ id: name }] });
    expect(runs.map(({ name }) => name)).toEqual(expect.arrayContaining(['narrow', 'red', 'candidate-again-3']));
  });

  test.each(['mutes-if-narrowed', 'mutes-from-afar'])('cannot be muted in one tree alone: %s', (id) => {
    expect(gradeOf(id)).toMatchObject({ outcome: 'tests_failed', proof: { control: { status: 'broken' } } });
  });

  test('all of that verifies and replays', async () => {
    await owner.relay('verify');
    expect(await owner.relay('replay', 'added/1')).toContain('Same result');
  });
});
