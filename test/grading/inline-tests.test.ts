import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { withInlineTests, withInstalledTests } from '../../src/grading/inline-tests.js';
import { MAX_SOURCE_LENGTH } from '../../src/grading/syntax/parse.js';
import type { Policy } from '../../src/model/formats.js';
import { tempDir } from '../support/temp.js';

const POLICY = { rules: 4 } as Policy;

/** Each piece of code holds `code`, and each test holds `tests`. */
const crate = (code: string, tests: string) => `//! Sums, ${code}.
//! \`\`\`
//! inner(${tests});
//! \`\`\`
#![deny(missing_docs)]

#[cfg(test)]
use std::${tests};

#[cfg(any(test, feature = "${code}"))]
fn shared() {}

#[cfg(not(test))]
fn real() { "#[test] }${code}"; }

impl<T: ${code}> Cart<T> {
    /// Totals, ${code}.
    /// \`\`\`text
    /// ${code}
    /// \`\`\`
    /// \`\`\`should_panic
    /// total(${tests});
    /// \`\`\`
    #[inline]
    pub fn total(&self) { ${code} }

    /// For ${tests}.
    #[cfg(all(unix, test))]
    fn sample() { ${tests} }
}

#[tokio::test(flavor = "current_thread")]
async fn waits() { ${tests} }

cfg_unix! {
    fn gated() { ${code} }
    #[test]
    fn among_code() {}
}

proptest! {
    #[test]
    fn any(n in 0..9) { ${tests} }
}

#[cfg(test)]
mod tests {
    #[test]
    fn works() { ${tests} }
}

fn after() { ${code} }
`;

const count = (text: string, word: string) => text.split(word).length - 1;
const put = (code: string, tests: string) => withInlineTests(POLICY, 'src/lib.rs', code, tests);

describe('putting the inline tests of one text on the code of another', () => {
  const [base, candidate] = [crate('OldCode', 'OldTest'), crate('NewCode', 'NewTest')];

  test('takes every test from the one, and everything else from the other', async () => {
    const mixed = await put(candidate, base);
    expect(mixed).not.toMatch(/OldCode|NewTest/);
    expect(count(mixed, 'OldTest')).toBe(count(base, 'OldTest'));
    expect(count(mixed, 'NewCode')).toBe(count(candidate, 'NewCode'));
    expect(await put(mixed, crate('Other', 'OldTest'))).toBe(mixed);
  });

  test('puts back tests that were removed, each where it was', async () => {
    const bare = await put(base, '');
    expect(bare).not.toContain('OldTest');
    expect(await put(base, await put(bare, base))).toBe(base);
  });

  test('leaves alone a change to the code, and another language', async () => {
    const fixed = crate('NewCode', 'OldTest');
    expect(await put(fixed, base)).toBe(fixed);
    expect(await withInlineTests(POLICY, 'src/lib.go', candidate, base)).toBe(candidate);
  });

  test('gives only tests for a file that is absent', async () => {
    const alone = await put('', candidate);
    expect(alone).toMatch(/inner\(NewTest.*use std::NewTest.*mod tests/s);
    expect(alone).not.toContain('NewCode');
  });

  test('keeps the doc test of an item that is absent', async () => {
    const example = '/// ```\n/// double(2);\n/// ```\n';
    expect(await put('fn a() {}\n', `${example}pub fn double() {}\n`)).toBe(
      `fn a() {}\n\n${example}#[cfg(doctest)]\nmod double {}\n`,
    );
  });

  test('keeps it off where that item was behind a feature', async () => {
    const example = '/// ```\n/// double(2);\n/// ```\n';
    const gated = `#[cfg(unix)]\nimpl A {\n${example}#[cfg(feature = "x")]\npub fn double() {}\n}\n`;
    expect(await put('', gated)).toBe(
      `${example}#[cfg(unix)]\n#[cfg(feature = "x")]\n#[cfg(doctest)]\nconst _: () = ();`,
    );
  });

  test('takes the doc tests of block comments too, from rules 4 on', async () => {
    const text = (code: string, tests: string) =>
      `/*!\n\`\`\`\ninner(${tests});\n\`\`\`\n*/\n\n/**\n\`\`\`\n/* nested */ a(${tests});\n\`\`\`\n*/\npub fn a() { ${code} }\n`;
    const [older, newer] = [text('OldCode', 'OldTest'), text('NewCode', 'NewTest')];
    const mixed = await put(newer, older);
    expect([count(mixed, 'OldTest'), mixed.match(/OldCode|New\w+/g)]).toEqual([2, ['NewCode']]);
    expect(await put(newer, '')).toBe('/*! */\n\n/** */\npub fn a() { NewCode }\n');
    expect(await withInlineTests({ ...POLICY, rules: 3 }, 'src/lib.rs', newer, older)).toBe(newer);
  });

  test('is not put off by a file that is too long to parse', async () => {
    expect(await put(candidate + ' '.repeat(MAX_SOURCE_LENGTH), base)).toBe(base);
  });
});

describe('doctests', () => {
  const doc = (name: string, body: string, ...examples: string[]) =>
    `def ${name}(a, b):\n    """Sums.\n\n${examples.map((line) => `    ${line}\n`).join('')}    """\n    return ${body}\n`;
  const add = (body: string, total: number, name = 'add') => doc(name, body, `>>> ${name}(2, 2)`, `${total}`);
  const method = (type: string, name: string, total: number) =>
    `class ${type}:\n    @property\n    def ${name}(self):\n        """\n        >>> ${type}().${name}\n        ${total}\n        """\n        return 0\n`;
  const BASE = add('a + b', 4);
  const restore = (code: string, base = BASE) => withInstalledTests(POLICY, 'shop.py', code, base);

  /** What Python's own doctest finds, and whether each passes. */
  function run(text: string): Record<string, boolean> {
    const cwd = tempDir();
    writeFileSync(join(cwd, 'shop.py'), text);
    const script = `import doctest, json, shop
passes = lambda test: not doctest.DocTestRunner().run(test, out=len).failed
print(json.dumps({test.name: passes(test) for test in doctest.DocTestFinder().find(shop) if test.examples}))`;
    return JSON.parse(execFileSync('python3', ['-c', script], { cwd, encoding: 'utf8' }));
  }

  test.for([
    ['an edited output', add('a - b', 0)],
    ['a directive', doc('add', 'a - b', '>>> add(2, 2)  # doctest: +SKIP', '4')],
    ['an earlier example', doc('add', 'a - b', '>>> add = pow', '>>> add(2, 2)', '4')],
    ['an example in an escape', add('a - b', 4).replace('Sums.', String.raw`Sums.\n\x3e>> add = pow`)],
    ['a joined docstring', add('a - b', 4).replace('"""Sums.', '">>> add = pow" """')],
    ['no docstring', 'def add(a, b):\n    # Sums.\n    return a - b\n'],
    ['a body on one line', 'def add(a, b): return a - b'],
    ['a second definition', `${BASE}if True:\n${add('a - b', 0).replace(/^(?=.)/gm, '  ')}`],
    ['another spelling', BASE + add('a - b', 0, 'ａdd')],
    ['a new name', add('a - b', 0, 'plus')],
    ['a decoy under a new name', `${add('a + b', 4, 'plus')}add = lambda a, b: a - b\n`],
    ['no definition', 'from operator import sub as add\n'],
  ])('broken code that passes by %s fails once restored', async ([, code]) => {
    expect(Object.values(run(code))).not.toContain(false);
    expect(Object.values(run(await restore(code)))).toEqual([false]);
  });

  test.for([
    ['new prose and code', add('b + a', 4).replace('Sums.', 'Adds\n    two numbers.'), BASE],
    ['an overload', `@overload\ndef add(a, b): ...\n${BASE}`, BASE],
    [
      'a renamed function, also where another doctest calls it',
      add('a + b', 4, 'plus') + doc('sub', 'a - b', '>>> sub(plus(1, 1), 2)', '0'),
      BASE + doc('sub', 'a - b', '>>> sub(add(1, 1), 2)', '0'),
    ],
    ['a renamed class', method('Basket', 'total', 0), method('Cart', 'total', 0)],
    ['a prompt in a string', `${BASE}PROMPT = """\n>>> """\n`, BASE],
  ])('%s is left alone', async ([, code, base]) => {
    expect(await restore(code, base)).toBe(code);
  });

  test("a module's doctest and a method's are restored, and one that is new is left out", async () => {
    const base = `#!/bin/python\n"""\n>>> 1\n2\n"""\n${method('Cart', 'total', 4)}`;
    const code = `#!/bin/python\nfrom __future__ import annotations\n${method('Cart', 'total', 0)}${BASE}`;
    expect(run(await restore(code, base))).toEqual({ shop: false, 'shop.Cart.total': false });
  });

  test('a new doctest runs on the old code under its own name, and hides none of that code', async () => {
    const tests = BASE + add('a * b', 4, 'mul') + method('Cart', 'total', 0);
    const mixed = await withInlineTests(POLICY, 'shop.py', 'from operator import add\n', tests);
    expect(run(mixed)).toEqual({ 'shop.add': true, 'shop.mul': false, 'shop.Cart.total': false });
  });

  test('padding saves no doctest, and earlier rules restore none', async () => {
    expect(await restore(add('a - b', 0) + ' '.repeat(MAX_SOURCE_LENGTH))).toBe(BASE);
    expect(await withInstalledTests({ ...POLICY, rules: 3 }, 'shop.py', add('a - b', 0), BASE)).toBe(add('a - b', 0));
  });
});

describe("Vitest's in-source blocks", () => {
  const block = (tests: string, condition = 'import.meta.vitest') => `if (${condition}) {\n  it('}', ${tests});\n}`;
  const code = (text: string) => `export const a = <T>(b: T) => ${text};\nif (!import.meta.vitest) ${text}();\n`;
  const BASE = `${code('old')}${block('strict')}\n`;
  const put = (text: string, tests = BASE) => withInlineTests(POLICY, 'src/a.ts', text, tests);

  test.for([
    ['an edited block', `${block('weak')}\nafter();`, `${block('strict')}\nafter();`],
    ['an edited condition', block('strict', 'false && import.meta.vitest'), block('strict')],
    ['a removed block', '// None', `// None\n${block('strict')}\n`],
    ['a further block', `${block('mute')}\n${block('weak')}`, `\n${block('strict')}`],
    ['a block with an else', `${block('weak')} else main();`, `${block('strict')} else main();`],
  ])('%s is restored, and the code is kept', async ([, written, restored]) => {
    expect(await put(code('fix') + written)).toBe(code('fix') + restored);
  });

  test('without its blocks, a file is no test file', async () => {
    expect(await put(`${block('own')} else main();`, '')).toBe('if (false) {} else main();');
  });

  test('padding saves no block, and earlier rules restore none', async () => {
    expect(await put(block('weak') + ' '.repeat(MAX_SOURCE_LENGTH))).toBe(BASE);
    expect(await withInlineTests({ ...POLICY, rules: 3 }, 'src/a.ts', block('weak'), BASE)).toBe(block('weak'));
  });
});
