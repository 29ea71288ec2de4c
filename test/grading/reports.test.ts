import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { suiteResults } from '../../src/grading/results.js';
import type { TestRun } from '../../src/model/formats.js';
import { anyJunit, anyTap } from '../../src/runners/generic.js';
import * as junit from '../../src/runners/reports/junit.js';
import { MAX_CASES, type Report, type Status, stableName } from '../../src/runners/reports/report.js';
import * as tap from '../../src/runners/reports/tap.js';
import { MAX_LINES } from '../../src/runners/reports/tap-lines.js';
import { tempDir, writeFiles } from '../support/temp.js';

type Node = { name: string; status: Status; output: string } | { name: string; children: Node[] };

const readJunit = (text: string) => junit.readJunit(text, anyJunit);
const readTap = (text: string) => tap.readTap(text, anyTap);

const SEEDED = { seed: 3, numRuns: 150 };
const piecesOf = (...pieces: string[]) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 5 }).map((some) => some.join(''));
const name = piecesOf('a', 'b', ' é', '😀', '<', '&', '"', "'", '#', '\\', ' ok 1', '# SKIP', ']]>').map(
  (s) => `t${s}.`,
);
/** What a test prints may look like a report itself. */
const output = piecesOf('ok 9 - forged\n', '1..1\n', '<testcase name="forged"/>', 'Bail out!\n', '\u001b[31m', '---\n');
const { forest } = fc.letrec<{ forest: Node[]; node: Node }>((tie) => ({
  forest: fc.array(tie('node'), { minLength: 1, maxLength: 4 }),
  node: fc.oneof(
    { maxDepth: 3 },
    fc.record({ name, output, status: fc.constantFrom<Status>('passed', 'failed', 'skipped') }),
    fc.record({ name, children: tie('forest') }),
  ),
}));

const leaves = (nodes: Node[], above = ''): string[] =>
  nodes.flatMap((node) =>
    'children' in node ? leaves(node.children, `${above}${node.name} > `) : `${node.status} ${above}${node.name}`,
  );
const seen = ({ cases }: Report) => cases.map(({ status, id }) => `${status} ${id}`);
const xml = (text: string) => text.replace(/[<>&"]/g, (char) => `&#${char.charCodeAt(0)};`);
const suite = (body: string) => `<testsuite>${body}</testsuite>`;

function toJunit(nodes: Node[]): string {
  const element = (node: Node): string => {
    if ('children' in node)
      return `<testsuite name="${xml(node.name)}" tests="99">${node.children.map(element).join('')}</testsuite>`;
    const mark = { passed: '', failed: `<failure>${xml(node.output)}</failure>`, skipped: '<skipped/>' }[node.status];
    return `<testcase name="${xml(node.name)}">${mark}<system-out>${xml(node.output)}</system-out></testcase>`;
  };
  return `<?xml version="1.0"?>\n<testsuites failures="0">${nodes.map(element).join('\n')}</testsuites>`;
}

function toTap(nodes: Node[]): string[] {
  const lines = nodes.flatMap((node, index) => {
    const title = node.name.replace(/[\\#]/g, '\\$&');
    const fails = leaves([node]).some((leaf) => leaf.startsWith('failed'));
    const point = `${fails ? 'not ok' : 'ok'} ${index + 1} - ${title}`;
    if ('children' in node) return [`# Subtest: ${title}`, ...toTap(node.children).map((line) => `    ${line}`), point];
    const printed = node.output.split('\n').map((line) => `    ${line}`);
    return [point + (node.status === 'skipped' ? ' # SKIP' : ''), '  ---', '  output: |', ...printed, '  ...'];
  });
  return [...lines, `1..${nodes.length}`];
}

describe.for([
  { format: 'JUnit', read: readJunit, print: toJunit },
  { format: 'TAP', read: readTap, print: (nodes: Node[]) => toTap(nodes).join('\n') },
])('the $format reader', ({ read, print }) => {
  test('gives back every case of any report, whatever the tests print', () => {
    const property = fc.property(forest, fc.constantFrom('\n', '\r\n'), (nodes, newline) => {
      const report = read(print(nodes).replaceAll('\n', newline));
      expect([report.problem, seen(report)]).toEqual([undefined, leaves(nodes)]);
    });
    fc.assert(property, SEEDED);
  });

  test('finds fault with a report that is cut short anywhere', () => {
    const property = fc.property(forest, fc.nat(), (nodes, at) => {
      const text = print(nodes);
      expect(read(text.slice(0, at % text.length)).problem).toBeDefined();
    });
    fc.assert(property, SEEDED);
  });

  test('never throws on a damaged report', () => {
    const property = fc.property(forest, fc.nat(), fc.string({ unit: 'binary' }), (nodes, at, noise) => {
      const text = print(nodes);
      const { cases } = read(text.slice(0, at % text.length) + noise + text.slice((at % text.length) + 1));
      expect(cases.every(({ id }) => id !== '')).toBe(true);
    });
    fc.assert(property, SEEDED);
  });

  test('reads 90 levels of nesting and refuses 110', () => {
    const nest = (depth: number): Node[] => [
      depth === 0 ? { name: 'a', status: 'passed', output: '' } : { name: 'g', children: nest(depth - 1) },
    ];
    expect(seen(read(print(nest(90))))).toEqual(leaves(nest(90)));
    expect(read(print(nest(110)))).toEqual({ cases: [], problem: 'nests deeper than the limit of 100 levels' });
  });

  test('refuses a small report whose ids would fill the memory', () => {
    let nodes: Node[] = Array.from({ length: 7000 }, () => ({ name: 'a', status: 'passed', output: '' }));
    for (let depth = 0; depth < 10; depth += 1) nodes = [{ name: 'g'.repeat(1000), children: nodes }];
    expect(read(print(nodes)).problem).toMatch(/test ids of more than the limit/);
  });
});

describe('JUnit as runners write it', () => {
  test.for([
    ['an error', suite('<testcase classname="m.C" name="a"><error/></testcase>'), ['failed m.C > a']],
    ['a disabled case', suite('<testcase name="a" status="disabled"/>'), ['skipped a']],
    ['a failure beside a skip', suite('<testcase name="a"><skipped/><failure/></testcase>'), ['failed a']],
    ['a case without a name', suite('<testcase/>'), ['passed (unnamed)']],
    ['totals without cases', '<testsuite tests="6" failures="0"/>', []],
    ['a case in a comment', suite('<!-- <testcase name="a"/> --><![CDATA[<testcase name="b"/>]]>'), []],
    ['characters that XML forbids', suite('<testcase name="a"><failure>\0&#27;</failure></testcase>'), ['failed a']],
  ] as const)('%s', ([, text, cases]) => {
    const report = readJunit(text);
    expect([report.problem, seen(report)]).toEqual([undefined, cases]);
  });

  test.for([
    ['another kind of XML', '<html><testcase name="a"/></html>', /its root is <html>/],
    ['a case within a case', suite('<testcase name="a"><testcase name="b"/></testcase>'), /within another/],
    ['its own entities', `<!DOCTYPE t [<!ENTITY e "lol">]>${suite('<testcase name="&e;"/>')}`, /undefined entity/],
    ['two reports in one file', suite('<testcase name="a"/>').repeat(2), /not JUnit/],
    ['too many cases', suite('<testcase/>'.repeat(MAX_CASES + 1)), /more than the limit of 500000 tests/],
  ] as const)('refuses %s', ([, text, problem]) => {
    expect(readJunit(text).problem).toMatch(problem);
  });
});

test.for([
  [readTap, 'not ok 1 Cart "before all" hook for "totals"\n1..1'],
  [readTap, 'not ok 1 - cart › beforeEach hook for totals\n1..1'],
  [readTap, '1..1\nnot ok 1 setup_file failed'],
  [readJunit, suite('<testcase classname="Cart" name="&quot;before all&quot; hook"><failure/></testcase>')],
  [readJunit, suite('<testcase classname="shop.CartTest" name="initializationError"><failure/></testcase>')],
  [readJunit, suite('<testcase classname="shop.CartTest" name="executionError"><failure/></testcase>')],
  [readJunit, suite('<testcase classname="shop.CartTest" name=""><error/></testcase>')],
  [readJunit, suite('<testcase classname="" name="setUpClass (shop.CartTest)"><error/></testcase>')],
] as const)('a failed hook is no test: %$', ([read, text]) => {
  expect(read(text).cases).toMatchObject([{ status: 'failed', standIn: expect.stringMatching(/hook|error/) }]);
});

test('a test that only speaks of a hook is one', () => {
  expect(readTap('not ok 1 runs the before hook\nnot ok 2 throws initializationError\n1..2').cases).toEqual([
    { id: 'runs the before hook', status: 'failed' },
    { id: 'throws initializationError', status: 'failed' },
  ]);
});

describe('TAP as runners write it', () => {
  test("groups tape's assertions by the comment above them", () => {
    const text = 'TAP version 13\n# one\nok 1 is equal\n# two\nnot ok 2 is equal\n  ---\n  actual: 3\n  ...\n1..2';
    expect(readTap(text).cases).toEqual([
      { id: 'one > is equal', status: 'passed' },
      { id: 'two > is equal', status: 'failed', detail: 'actual: 3' },
    ]);
  });

  test("knows tape's name for a mishap from a test's", () => {
    const text = 'TAP version 13\n# one\nnot ok 1 plan != count\n  ---\n    operator: fail\n  ...\n1..1';
    expect(readTap(text).cases).toMatchObject([{ status: 'failed', standIn: 'error' }]);
  });

  test('reads one document after another', () => {
    const report = readTap('TAP version 13\nok 1 a\n1..1\nTAP version 13\n1..1\nnot ok 1 b');
    expect([report.problem, seen(report)]).toEqual([undefined, ['passed a', 'failed b']]);
  });

  test('sees a directive at the end of a very long line', () => {
    expect(readTap(`ok 1 ${'a'.repeat(9000)} # SKIP\n1..1`).cases).toMatchObject([{ status: 'skipped' }]);
  });

  test('keeps only the start of a very long diagnostic, and reads on', () => {
    const keys = Array.from({ length: 100_000 }, (_, index) => `  key${index}: &a [*a]\n`).join('');
    const report = readTap(`not ok 1 a\n  ---\n${keys}  ...\nok 2 b\n1..2`);
    expect([seen(report), report.cases[0]?.detail?.length]).toEqual([['failed a', 'passed b'], 2000]);
  });

  test.for([
    ['a plan that is not met', '1..3\nok 1\nok 2', /plans 3 tests but holds 2/],
    ['a bail-out', '1..1\nok 1\nBail out! no database', /bails out \(no database\)/],
    ['a result after the plan', 'ok 1\n1..1\nok 2', /results after its plan/],
    ['a second document that is cut short', 'TAP version 13\nok 1\n1..1\nTAP version 13\nok 1', /has no plan/],
    ['one result given twice', '1..2\nok 1\nok 1', /not valid/],
    ['too many lines', ' \n'.repeat(MAX_LINES + 1), /longer than the limit/],
  ] as const)('refuses %s', ([, text, problem]) => {
    expect(readTap(text).problem).toMatch(problem);
  });
});

test.for([
  ['junit', readJunit, 'failed (a test whose subtests all passed)'],
  ['tap', readTap, 'failed parent'],
] as const)("reads node:test's own %s, with a test that fails after its subtests", ([reporter, read, parent]) => {
  const cwd = tempDir();
  writeFiles(cwd, {
    'a.test.js': `const { test, describe } = require('node:test');
console.log('A line before any test.');
test('says "hi"', () => { throw new Error('no'); });
describe('group', () => { test.skip('later', () => {}); test.todo('some day', () => { throw new Error('no'); }); });
test('parent', async (t) => { await t.test('child', () => {}); throw new Error('late'); });`,
  });
  const { stdout } = spawnSync(process.execPath, ['--test', `--test-reporter=${reporter}`], { cwd, encoding: 'utf8' });
  const cases = ['failed says "hi"', 'skipped group > later', 'skipped group > some day', 'passed parent > child'];
  expect(seen(read(stdout))).toEqual([...cases, parent]);
});

test.for([
  ['src/lib.rs - add (line 12)', 'src/lib.rs - add (line 140)'],
  ['is quick (12.5 ms)', 'is quick (3ms)'],
  ['test[<Cart object at 0x7f3a9c2b1d90>]', 'test[<Cart object at 0x7f0000001d90>]'],
  ['reads /tmp/run-Xa3/file', 'reads /tmp/run-9Qz/file'],
  ['at 2026-01-02T03:04:05.678Z', 'at 2027-11-12T13:14:15Z'],
])('takes %s and %s for one test', ([before, after]) => {
  expect(stableName(before as string)).toBe(stableName(after as string));
  expect(stableName(before as string)).not.toBe(stableName(`other ${after}`));
});

test.for([
  ['a report with a BOM', { reports: [`\ufeff${suite('<testcase/>')}`] }, undefined],
  ['no report', { reports: [] }, 'is missing'],
  ['an empty report beside a good one', { reports: [suite('<testcase/>'), '\n'] }, 'is empty'],
] as const)('a suite with %s', async ([, fields, problem]) => {
  const run = { suites: [{ name: 'tests', format: 'junit', ...fields }] } as unknown as TestRun;
  const [result] = await suiteResults(run, async (content) => Buffer.from(content));
  expect(result?.problem).toBe(problem);
});
