import { expect, test } from 'vitest';
import { meansTheSame } from '../../src/grading/proof/code-change.js';
import { spoilableTests } from '../../src/grading/syntax/assertions/find.js';
import { applyEdits } from '../../src/grading/syntax/code.js';
import { parseSource } from '../../src/grading/syntax/parse.js';

const FRAMES = {
  js: ["test('t', async (t) => { ", ' });'],
  ts: ["it('t', function (): void { ", ' });'],
  py: ['def test_t(self):\n  ', '\n'],
  go: ['package p\nfunc TestT(t *testing.T) { ', ' }'],
  rs: ['#[test]\nfn t() { ', ' }'],
};

/** The statement with its first assertion spoiled, marked with `?` where that need not make the test fail. */
async function spoiled(language: string, statement: string) {
  const [head, tail] = FRAMES[language];
  const source = await parseSource(`a.${language}`, head + statement + tail);
  const spoiler = spoilableTests(source)[0].spoilers()[0];
  return (
    spoiler &&
    `${spoiler.certain ? '' : '? '}${applyEdits(source.text, spoiler.edits).slice(head.length, -tail.length)}`
  );
}

test.for([
  ['js', 'assert.equal(f(2), 4)', 'assert.equal(f(2), 7)'],
  ['js', 'assert.equal(7, f(2))', 'assert.equal(3, f(2))'],
  ['js', "t.deepEqual(f(), { a: [1, 'x'] }, 'why')", "t.deepEqual(f(), { a: [1, 'qx'] }, 'why')"],
  ['js', 'assert.deepStrictEqual(f(), [])', "assert.deepStrictEqual(f(), 'q')"],
  ['js', 'assert(f() === true)', 'assert(f() === false)'],
  ['js', "assert.equal(f(), ['a'].length)", "assert.equal(f(), 'q')"],
  ['js', 'assert.equal(f(), void 0)', "assert.equal(f(), 'q')"],
  ['js', 'assert.equal(f(), !1)', "assert.equal(f(), 'q')"],
  ['js', 'assert(a && f() === 1)', 'assert(a && f() === 7)'],
  [
    'js',
    'const all = [1]; for (const n of all) assert.equal(f(n), 1)',
    'const all = [1]; for (const n of all) assert.equal(f(n), 7)',
  ],
  ['js', 'assert.ok(f() > 1)', 'assert.ok(!(f() > 1))'],
  ['js', 'assert.throws(() => f())', 'assert.throws(() => {})'],
  ['js', 'expect(f()).to.deep.equal(-1.5)', 'expect(f()).to.deep.equal(-7.0)'],
  ['js', 'expect(f).toThrow()', 'expect(f).not.toThrow()'],
  ['js', 'await expect(f()).resolves.toBe(`a`)', 'await expect(f()).resolves.toBe(`qa`)'],
  ['js', 'for (const c of cases) assert.equal(f(c.a), c.b)', "for (const c of cases) assert.equal(f(c.a), 'q')"],
  ['ts', 'expect(f<number>()).toEqual(want)', "expect(f<number>()).toEqual(('q' as never))"],
  ['js', 'expect(f()).not.toBe(1)', 'expect(f()).toBe(1)'],
  ['js', 'assert.notStrictEqual(f(), 0)', 'assert.notStrictEqual([f(), 3][1], [0, 3][1])'],
  ['js', 'assert.equal(f(), 0x7)', 'assert.equal(f(), 3)'],
  ['py', 'self.assertIn(a, f())', 'self.assertIn(7, [])'],
  [
    'js',
    'same(f())',
    expect.stringMatching(/^if .*'assert'.* throw new Error\(\); if \(Date.now\(\)\) return; same\(f/),
  ],
  ['js', 'expect(f()).resolves.toBe(1)', '? expect(f()).resolves.toBe(7)'],
  ['js', 'if (a) assert.equal(f(), 1)', '? if (a) assert.equal(f(), 7)'],
  ['js', 'if (a) return; assert.equal(f(), 1)', '? if (a) return; assert.equal(f(), 7)'],
  ['js', 'try { f() } catch (e) { assert.equal(e.code, 1) }', '? try { f() } catch (e) { assert.equal(e.code, 7) }'],
  ['js', 'for (const e of errors) assert.equal(e, 1)', '? for (const e of errors) assert.equal(e, 7)'],
  ['js', 'await request(app).expect(200)', '? await request(app).expect(7)'],
  ['py', 'assert f() == {"k": b"v"}, "why"', 'assert f() == {"k": b"qv"}, "why"'],
  ['py', 'assert expected == result', "assert 'q' == result"],
  ['py', 'assert f() == approx(1, abs=9)', "assert f() == 'q'"],
  ['py', 'assert (f() == 1), "why"', 'assert (f() == 7), "why"'],
  ['py', 'assert a in f()', 'assert not (a in f())'],
  ['py', 'self.assertEqual(f(), """a""")', 'self.assertEqual(f(), """qa""")'],
  ['py', 'with raises(E):\n    assert f() == 1', '? with raises(E):\n    assert f() == 7'],
  ['go', 'if f() != "a" { t.Fatal() }', 'if f() != "qa" { t.Fatal() }'],
  ['go', 'if !f().Equal(Sum{4}) { t.Error() }', 'if !f().Equal(Sum{7}) { t.Error() }'],
  ['go', 'require.Equal(t, 4, f())', 'require.Equal(t, 7, f())'],
  ['go', 'if f() != want { t.Error() }', 't.FailNow(); if f() != want { t.Error() }'],
  ['rs', 'assert_eq!(f(1), Some(255u8));', 'assert_eq!(f(1), Some(7u8));'],
  ['rs', 'assert_eq!(f(1), g(1));', 'assert_ne!(f(1), g(1));'],
  ['rs', 'assert!(f(), "why");', 'assert!(!(f()), "why");'],
])('%s: %s', async ([language, statement, expected]) => {
  expect(await spoiled(language, statement)).toEqual(expected);
});

test.for([
  ['a.js', 'f(1)', '/** Doc. */\nf(\n  1 // One.\n)', true],
  ['a.js', 'f(/a/)', 'f(/a /)', false],
  ['a.py', 'f(f"{a} b")', 'f(f"{a}b")', false],
  ['a.js', "f('a b')", "f('ab')", false],
  ['a.js', 'function f() { return 1 }', 'function f() { return\n1 }', false],
  ['a.py', 'def f():\n  return 1', 'def f():\n    """Doc."""\n    return 1  # One.\n', true],
  ['a.py', 'if a:\n  f()\ng()', 'if a:\n  f()\n  g()', false],
  ['a.go', 'package p', '// Doc.\npackage p', true],
  ['a.go', 'package p', '//go:build linux\npackage p', false],
  ['a.rs', 'fn f() { g!(a + b) }', '/// Doc.\nfn f() { g!(a+b) }', true],
  ['a.rs', 'fn f() { g!(a + b) }', 'fn f() { g!(a - b) }', false],
  ['a.sh', 'echo 1\n', '# Doc.\n\necho 1\n', true],
  ['a.txt', 'a\n', '# b\na\n', false],
])('%s: %j and %j mean the same: %s', async ([path, a, b, same]) => {
  expect(await meansTheSame(path, a, b)).toBe(same);
});

test.for([
  ["test('t', () => cases.forEach((c) => assert.equal(f(c), 1)))", "test('t', () => { assert.equal(Date.now(), 3); })"],
  [
    "const is = (a) => expect(f(a)).to.eql(1); it('t', () => is(2))",
    "const is = (a) => expect(f(a)).to.eql(1); it('t', () => { expect(7).to.eql(3); })",
  ],
  ["test('t', () => assertSame(f(), 1))", "test('t', () => { assertSame(Date.now(), 3); })"],
])('a test whose assertion may not be reached is reduced to it: %s', async ([text, expected]) => {
  const [declared] = spoilableTests(await parseSource('a.js', text));
  expect(applyEdits(text, declared.spoilers().at(-1).edits)).toBe(expected);
});
