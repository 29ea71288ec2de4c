import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { parseLaunchedSpec, parseSpec } from '../../src/config/spec.js';
import { readTyped } from '../../src/config/typed/read.js';
import { specText } from '../../src/config/typed/write.js';
import { explain, InputError } from '../../src/model/errors.js';

const CLEAN = `id: "007"
goal: Crème becomes creme.
done:
  - It is so
risk: low
scope: ["src/**"]
tests:
  - path: test/a.test.js
    hidden: true
    content: |
      one();
      two();
checks:
  - run: make lint
`;
const EXPECTED = {
  id: '007',
  goal: 'Crème becomes creme.',
  done: ['It is so'],
  risk: 'low',
  scope: ['src/**'],
  tests: [{ path: 'test/a.test.js', hidden: true, content: 'one();\ntwo();\n' }],
  checks: [{ run: 'make lint' }],
};

const read = (text: string | Buffer) => parseSpec(Buffer.from(text), 's.yaml');
const scope = (value: string) => CLEAN.replace('["src/**"]', value);

function edited(from: string, to: string): string {
  expect(CLEAN).toContain(from);
  return CLEAN.replace(from, to);
}

function refusal(text: string | Buffer): string {
  try {
    read(text);
  } catch (error) {
    expect(error).toBeInstanceOf(InputError);
    return explain(error);
  }
  throw new Error('It was accepted.');
}

describe('a spec as people type it reads as the clean one', () => {
  test.for(
    Object.entries({
      clean: () => CLEAN,
      CRLF: () => CLEAN.replaceAll('\n', '\r\n'),
      CR: () => CLEAN.replaceAll('\n', '\r'),
      'a byte-order mark': () => `\ufeff${CLEAN}`,
      comments: () => `# why\n${edited('risk: low', 'risk: low # safe\n\n  # aside')}`,
      'document marks': () => `---\n${CLEAN}...\n`,
      'a closing ---': () => `---\n${CLEAN}---\n`,
      'no final newline': () => CLEAN.trimEnd(),
      'Risk: Low': () => edited('risk: low', 'Risk: Low'),
      'full-width letters': () => edited('low', 'ｌｏｗ'),
      'hidden: Yes': () => edited('true', 'Yes'),
      'one string for a list': () => edited('done:\n  - It', 'done: It'),
      'a command for a check': () => edited('checks:\n  - run:', 'checks:'),
      'a numeric id': () => edited('"007"', '007'),
      './src/': () => scope('./src/'),
      'an empty item and an empty key': () => `${edited('risk:', '  -\nrisk:')}Depends-On:\n`,
      JSON: () => JSON.stringify(parse(CLEAN), null, '\t'),
    }),
  )('%s', ([, text]) => {
    expect(read(text())).toEqual(EXPECTED);
  });

  test('aliases and merge keys', () => {
    const text = edited('  - run: make lint', '  - &base { run: a, hidden: true }\n  - { <<: *base, run: b }');
    expect(read(text).checks).toEqual([
      { run: 'a', hidden: true },
      { run: 'b', hidden: true },
    ]);
  });
});

describe('what is wrong or ambiguous is refused with the file, the line and the cause', () => {
  test.for([
    ['scope:', 'scpoe:', 's.yaml:6: scpoe is not a known key. Did you mean scope?'],
    ['hidden:', 'hiden:', 's.yaml:9: tests[0].hiden is not a known key. Did you mean hidden?'],
    ['risk: low', 'risk: hihg', 's.yaml:5: risk cannot be "hihg". Did you mean high?'],
    ['risk: low', 'risk: medium', 'Expected one of: low, default, high.'],
    ['risk: low', 'risk: low\nRisk: high', 's.yaml:6: risk is given twice.'],
    ['risk: low\n', '', 'risk is missing.'],
    ['true', 'maybe', 's.yaml:9: tests[0].hidden must be true or false'],
    ['"007"', '../up', 's.yaml:1: id names a branch'],
    ['"007"', 'a b', 's.yaml:1: id names a branch'],
    ['"007"', 'x.lock', 'may not end in ".lock"'],
    ['Crème becomes', 'Slugs: Crème becomes', 's.yaml:2: This is not valid YAML: text that holds ": " needs quotes'],
    ['Crème becomes', 'Close #12 so it becomes', 's.yaml:2: goal stops at "#12'],
    ['It is so', 'Note: it is so', 's.yaml:4: done[0] must be text.'],
    ['done:\n  - It is so', 'done: [add(2, 2) is 4]', 's.yaml:3: done[0] ends at a comma'],
    ['make lint', '! grep x', 's.yaml:14: checks[0].run starts with "!"'],
    ['make lint', 'make\u00a0lint', 's.yaml:14: checks[0].run holds a no-break space'],
    ['make lint', '"a\\0b"', 'holds a NUL'],
    ['risk: low', 'risk:\u00a0low', 's.yaml:5: This is not valid YAML: it holds a no-break space'],
    ['risk: low', '\u00a0risk: low', 's.yaml:5: risk is indented with no-break spaces'],
    ['  - It', '\t- It', 's.yaml:4: This is not valid YAML: indent with spaces, not tabs.'],
    ['id:', '```yaml\nid:', 's.yaml:1: This is not valid YAML: remove the Markdown fence'],
    ['- It is so', '* It is so', 's.yaml:4: This is not valid YAML: start each item with "- "'],
    ['risk:', '  -So is this\nrisk:', 'This is not valid YAML: start each item with "- "'],
    ['risk: low', 'risk:low', 's.yaml:5: This is not valid YAML: a key is followed by ": "'],
    ['risk: low', 'risk：low', 's.yaml:5: This is not valid YAML: a key is followed by ": "'],
    ['id:', '// why\nid:', 'a comment starts with "#"'],
    ['risk:', '---\nrisk:', 's.yaml:5: A second document starts here.'],
    ['["src/**"]', '**/*.js', 's.yaml:6: scope starts with "*"'],
    ['["src/**"]', 'src/**, lib/**', 'Give one glob an item'],
    ['["src/**"]', 'src/**.js', '"**" stands alone'],
    ['["src/**"]', '"!src/**"', 'cannot be negated'],
    ['["src/**"]', 'src\\lib\\**', 'must use "/"'],
    ['["src/**"]', '/etc/**', 'must be relative'],
    ['["src/**"]', 'src/../../**', 'may not leave the project'],
    ['["src/**"]', '“src/**/a”', 'Use straight quotes.'],
    ['["src/**"]', '[]', 's.yaml:6: scope is empty.'],
    ['test/a.test.js', '.GIT/hooks/x', 's.yaml:8: tests[0].path may not lie in .git.'],
    ['checks:', '  - { path: test/a.test.js/b, content: x }\nchecks:', 's.yaml:13: tests[1].path clashes'],
    ['checks:', 'depends_on: 007\nchecks:', 'names this very spec'],
  ])('%j typed as %j', ([from, to, message]) => {
    expect(refusal(edited(from, to))).toContain(message);
  });

  test.for(
    Object.entries({
      'UTF-16': Buffer.from(`\ufeff${CLEAN}`, 'utf16le'),
      'UTF-16 with no mark': Buffer.from('id: a\n', 'utf16le'),
      'Windows-1252': Buffer.from(CLEAN, 'latin1'),
    }),
  )('%s', ([, bytes]) => {
    expect(refusal(bytes)).toBe('s.yaml is not UTF-8 text. Save it as UTF-8.');
  });

  test('an empty file', () => {
    expect(refusal('# later\n')).toBe('s.yaml is empty.');
  });
});

describe('what YAML would drop, cut short or join is refused', () => {
  const stdout = (value: string) => ['make lint', `make lint\n    stdout: ${value}`];
  const locked = (value: string) => ['checks:', `may_change:${value}\nchecks:`];
  const MISREADINGS = [
    [...stdout('null'), 's.yaml:15: checks[0].stdout is null, which YAML takes for no value'],
    [...stdout('~'), 's.yaml:15: checks[0].stdout is ~, which YAML takes for no value'],
    [...stdout(''), 's.yaml:15: checks[0].stdout has no value'],
    [...stdout('# Title'), 's.yaml:15: checks[0].stdout has no value'],
    [...stdout('#ff0000'), 's.yaml:15: checks[0].stdout stops at "#ff0000"'],
    [...stdout('color #f00'), 's.yaml:15: checks[0].stdout stops at "#f00"'],
    [...stdout('!important'), 's.yaml:15: checks[0].stdout starts with "!"'],
    [...stdout('!!x'), 's.yaml:15: checks[0].stdout starts with "!"'],
    [...stdout('&lt; b'), 's.yaml:15: checks[0].stdout starts with "&"'],
    [...stdout('one\n      two'), 's.yaml:15: checks[0].stdout goes on in the next line'],
    ['Crème becomes creme.', 'Make the button #fff on hover', 's.yaml:2: goal stops at "#fff on hover"'],
    ['Crème becomes creme.', 'Print "a # b"', 's.yaml:2: goal stops at "# b'],
    ['risk:', '  - #12 is closed\nrisk:', 's.yaml:5: done[1] stops at "#12 is closed"'],
    ['risk:', '  - null\nrisk:', 's.yaml:5: done[1] is null'],
    ['risk:', '   - So is this\nrisk:', 's.yaml:4: done[0] takes in the item below it, which is indented too far'],
    ['done:\n  - It is so', 'done: [Prints 1,000 as is]', 's.yaml:3: done[0] ends at a comma, after "Prints 1"'],
    ['done:\n  - It is so', 'done: [Trims spaces, tabs and dots]', 's.yaml:3: done[0] ends at a comma'],
    [...locked('\n  - a\n  - !docs/**'), 's.yaml:15: may_change[1] starts with "!"'],
    [...locked(' [a, !docs/**]'), 's.yaml:13: may_change[1] starts with "!"'],
    [...locked(' !docs/**'), 's.yaml:13: may_change starts with "!"'],
    [...locked('\n  - a.json\n   - b.json'), 's.yaml:14: may_change[0] takes in the item below it'],
    [...locked('\n  a.json\n  b.json'), 's.yaml:14: may_change[0] goes on in the next line'],
    [...locked('\n  - Makefile Dockerfile'), 's.yaml:14: may_change[0] holds a space'],
    [...locked(' ["a.json b.json"]'), 's.yaml:13: may_change[0] holds a space'],
    [...locked(' |\n  a.json b.json'), 's.yaml:13: may_change[0] holds a space'],
    ['checks:', 'depends_on: one, two\nchecks:', 's.yaml:13: depends_on[0] holds a space or a comma'],
    ['make lint', 'make\n      make lint', 's.yaml:14: checks[0].run goes on in the next line'],
    ['make lint', '"make\n      make lint"', 's.yaml:14: checks[0].run goes on in the next line'],
    ['make lint', 'make \\\n      lint', 's.yaml:14: checks[0].run goes on in the next line'],
    ['make lint', `make ${'target '.repeat(14)}all\n      make lint`, 'checks[0].run goes on in the next line'],
    ['make lint', "grep 'a # b' file", 's.yaml:14: checks[0].run stops at "# b'],
    ['|\n      one', '\n      one', 'tests[0].content goes on in the next line'],
    ['Crème becomes', 'Close issue # 12 so it becomes', 's.yaml:2: goal stops at "# 12'],
    ['risk:', '  - # of items is shown\nrisk:', 's.yaml:5: done[1] stops at "# of items'],
    ['- It is so', '• It adds\n  • It subtracts', 's.yaml:3: done is one item to YAML'],
    ['- It is so', '1. It adds\n  2. It subtracts', 's.yaml:3: done is one item to YAML'],
    ['- It is so', '-It adds\n  -It subtracts', 's.yaml:3: done is one item to YAML'],
    [...locked('\n  -docs/**'), 's.yaml:13: may_change is one item to YAML'],
    ['- run: make lint', '– make lint', 's.yaml:13: checks is one item to YAML'],
    ['run: make', 'run:make', 's.yaml:14: checks[0] starts with "run:", which needs a space'],
    ['make lint', '|\n      make lint\n      stdout: 5', 's.yaml:14: checks[0].run takes in "stdout:"'],
    [...stdout('|\n      5\n      hidden: true'), 's.yaml:15: checks[0].stdout takes in "hidden:"'],
    ['two();', 'two();\n      hidden: true', 's.yaml:10: tests[0].content takes in "hidden:"'],
    ['checks:', 'context: |\n  Mind this.\n  checks:', 's.yaml:13: context takes in "checks:"'],
    [...locked(' [a.json\u200b]'), 's.yaml:13: may_change[0] holds an invisible character, U+200B'],
    ['test/a.test.js', '\u202atest/a.test.js', 's.yaml:8: tests[0].path holds an invisible character, U+202A'],
    [...locked(' [a.json，b.json]'), 's.yaml:13: may_change[0] holds a full-width separator'],
    ['make lint', 'make —quiet', 's.yaml:14: checks[0].run holds a curly quote or a long dash'],
    ['make lint', 'grep “a b” file', 's.yaml:14: checks[0].run holds a curly quote or a long dash'],
    [...stdout('“5”'), 's.yaml:15: checks[0].stdout is in curly quotes'],
    [...stdout("'5\\n'"), 's.yaml:15: checks[0].stdout ends in \\n'],
  ];

  test.for(MISREADINGS)('%j typed as %j', ([from, to, message]) => {
    expect(refusal(edited(from, to))).toContain(message);
  });

  test("a planner's draft is never refused as a slip of the hand", () => {
    const checks = [
      { run: 'echo “a”', stdout: '“a”' },
      { run: 'cat <<E\nstdout: 5\nE\n', stdout: 'a\\n' },
    ];
    expect(read(specText({ ...EXPECTED, checks }))).toEqual({ ...EXPECTED, checks });
    expect(specText(EXPECTED)).toContain('content: |');
  });

  test('but a spec that was launched is read as it was then', () => {
    const launched = (text: string, more = {}) =>
      parseLaunchedSpec(Buffer.from(text), { spec_file: 's.yaml', ...more });
    for (const [from, to] of MISREADINGS) expect(launched(edited(from, to)).id, to).toBe('007');
    expect(launched(edited(...stdout('null'))).checks).toEqual([{ run: 'make lint' }]);
    expect(launched(edited(...stdout('5'))).checks).toEqual([{ run: 'make lint', stdout: '5', exact: true }]);
    expect(launched(edited(...stdout('5')), { spec_rules: 2 })).toEqual(read(edited(...stdout('5'))));
  });

  test.for([
    [...stdout('"null"'), { checks: [{ stdout: 'null' }] }],
    [...stdout("'#ff0000' #red"), { checks: [{ stdout: '#ff0000' }] }],
    [...stdout('5 # the sum'), { checks: [{ stdout: '5' }] }],
    [...stdout('""'), { checks: [{ stdout: '' }] }],
    ['make lint', 'make lint\n    #hidden: true', { checks: [{ run: 'make lint' }] }],
    ['make lint', 'make &&\n      make lint', { checks: [{ run: 'make && make lint' }] }],
    ['make lint', 'make\n      --quiet lint', { checks: [{ run: 'make --quiet lint' }] }],
    ['make lint', '|\n      make\n      make lint', { checks: [{ run: 'make\nmake lint\n' }] }],
    ['make lint', '>-\n      make\n      lint', { checks: [{ run: 'make lint' }] }],
    ['Crème becomes', "It's C#, and it\n  becomes", { goal: "It's C#, and it becomes creme." }],
    ['Crème becomes creme.', "It's so # why", { goal: "It's so" }],
    ['done:\n  - It is so', 'done: [It adds, It subtracts]', { done: ['It adds', 'It subtracts'] }],
    ['done:\n  - It is so', 'done: -1 is refused, also with\n  --json', { done: ['-1 is refused, also with --json'] }],
    ['done:', 'done: # 3 at most', { done: ['It is so'] }],
    ['make lint', 'slug "a —b “c”" it’s', { checks: [{ run: 'slug "a —b “c”" it’s' }] }],
    [...stdout('"“5”"'), { checks: [{ stdout: '“5”' }] }],
    [
      'two();',
      'two({\n        hidden: true\n      });',
      { tests: [{ content: 'one();\ntwo({\n  hidden: true\n});\n' }] },
    ],
    ['["src/**"]', '["甲、乙.md", "-a"]', { scope: ['甲、乙.md', '-a'] }],
    ['["src/**"]', 'src/** #why', { scope: ['src/**'] }],
    ['["src/**"]', '[a,b, "My Notes/**"]', { scope: ['a', 'b', 'My Notes/**'] }],
    ['checks:', 'context: ~\ndepends_on: [1,2]\nchecks:', { depends_on: ['1', '2'] }],
  ])('%j typed as %j is clear', ([from, to, expected]) => {
    expect(read(edited(from, to))).toMatchObject(expected);
  });

  test('a long line that a YAML writer wrapped is read', () => {
    const text = fc.string({ unit: fc.constantFrom(...'aaaaaaaabc     -"\'#\\\n'), maxLength: 400, size: 'max' });
    const words = fc.array(fc.stringMatching(/^[a-z-]{1,90}$/, { size: 'medium' }), { maxLength: 30 });
    const property = fc.property(
      fc.oneof(
        text,
        words.map((list) => list.join(' ')),
      ),
      (rest) => {
        const spec = { ...EXPECTED, done: [`a ${rest} z`], checks: [{ run: `a ${rest}`, stdout: rest }] };
        expect(read(stringify(spec))).toEqual(parse(stringify(spec)));
      },
    );
    fc.assert(property, { seed: 3, numRuns: 200, endOnFailure: true });
  });
});

describe('limits', () => {
  test('a spec of 2 MB is read, and one byte more is refused', () => {
    const padded = (size: number) => `${CLEAN}context: ${'x'.repeat(size - Buffer.byteLength(CLEAN) - 9)}`;
    expect(read(padded(2 * 1024 * 1024)).context.length).toBeGreaterThan(2_000_000);
    expect(refusal(padded(2 * 1024 * 1024 + 1))).toContain('larger than 2 MB');
  });

  const many = (count: number, item: (index: number) => string) => Array.from({ length: count }, (_, at) => item(at));
  test.for(
    Object.entries({
      'nests more than 32 deep': () => scope('['.repeat(500_000)),
      'more than 200000 YAML tokens': () => scope(`[${'a,'.repeat(200_000)}]`),
      'limit on aliases: 100 uses': () => scope(`[&a a, ${many(101, () => '*a ')}]`),
      '2 MB in all': () => `${CLEAN}context: &a ${'x'.repeat(1_000_000)}\ndepends_on: [*a , *a , *a ]`,
      'more than 1000 globs': () => scope(`[${many(1001, (at) => `f${at}`)}]`),
      'more than 256 alternatives': () => scope(`"${'{a,b}'.repeat(40)}"`),
      'more than 4 "*"': () => scope('"a*a*a*a*a*b"'),
      'longer than 1024': () => scope('a'.repeat(1025)),
    }),
  )('%s', ([message, text]) => {
    expect(refusal(text())).toContain(message);
  });

  test('a mapping that merges itself is refused', () => {
    expect(refusal(`${CLEAN}  - &loop { <<: *loop }\n`)).toMatch(/^s\.yaml:15: /);
  });
});

test('any text that a YAML writer saves comes back as it was', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'grapheme' }), fc.array(fc.string()), (context, lines) => {
      const tests = [{ path: 'test/a', content: lines.join('\n') }];
      expect(read(stringify({ ...EXPECTED, context, tests }))).toEqual({ ...EXPECTED, context, tests });
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('a damaged spec is read or refused, and never crashes the reader', () => {
  const damage = fc.tuple(
    fc.nat(CLEAN.length),
    fc.nat(6),
    fc.constantFrom(...'\n :-[]{}*&!?|>"\'#%', '<<: ', '? ', ''),
  );
  let refused = 0;
  fc.assert(
    fc.property(fc.array(damage, { minLength: 1, maxLength: 4 }), (edits) => {
      try {
        read(edits.reduce((text, [at, cut, put]) => text.slice(0, at) + put + text.slice(at + cut), CLEAN));
      } catch (error) {
        expect(error).toBeInstanceOf(InputError);
        expect(error.message).toMatch(/^s\.yaml:[1-9]\d*: /);
        refused += 1;
      }
    }),
    { seed: 2, numRuns: 1000 },
  );
  expect(refused).toBeGreaterThan(500);
});

test("a thread's turn is read the same way, also in the parts that other schemas define", () => {
  const turn = `Kind: Fix\r
dispositions: { finding: 1, action: Implemented }\r
review: { verdict: PASS, basis: ran, checked: the diff, criteria: [{ index: "0", met: yes, evidence: seen }] }\r\n`;
  expect(readTyped('turn', Buffer.from(turn), 'turn.yaml').value).toEqual({
    kind: 'fix',
    dispositions: [{ finding: '1', action: 'implemented' }],
    review: {
      verdict: 'pass',
      basis: 'ran',
      checked: ['the diff'],
      criteria: [{ index: 0, met: true, evidence: 'seen' }],
    },
  });
});
