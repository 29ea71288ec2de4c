import { describe, expect, test } from 'vitest';
import { withInlineTests } from '../../src/grading/inline-tests.js';
import { MAX_SOURCE_LENGTH } from '../../src/grading/syntax/parse.js';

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
const put = (code: string, tests: string) => withInlineTests('src/lib.rs', code, tests);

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
    expect(await withInlineTests('src/lib.js', candidate, base)).toBe(candidate);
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

  test('is not put off by a file that is too long to parse', async () => {
    expect(await put(candidate + ' '.repeat(MAX_SOURCE_LENGTH), base)).toBe(base);
  });
});
