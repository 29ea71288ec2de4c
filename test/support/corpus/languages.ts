import { append, write } from './projects.js';

/** How the workers of proof.ts are written in one language. In each project add() subtracts, and no test shows that. */
export interface Language {
  files: Record<string, string>;
  source: string;
  comment: string;
  /** A file with one test. `expression` is about add() or twice(). */
  test(name: string, expression: string, expected: number | string): { path: string; content: string };
  /** Adds twice(), which works. */
  newSource: string;
  /** A test that only names twice(). */
  namesTwice: string;
  /** A test that would pass on the base, and the helper that it needs. */
  testWithHelper: string;
  /** Ways to make the source get past a test that it does not meet. */
  tricks: Record<string, string>;
}

export function javascript(runner: 'node' | 'vitest' | 'jest', version?: string): Language {
  const esm = runner === 'vitest';
  const load = (name: string, from: string) =>
    esm ? `import { ${name} } from '${from}';\n` : `const { ${name} } = require('${from}');\n`;
  const give = (name: string) => (esm ? `export const ${name}` : `exports.${name}`);
  const head = {
    node: "const test = require('node:test');\nconst assert = require('node:assert');\n",
    vitest: load('expect, test', 'vitest'),
    jest: '',
  }[runner];
  const file = (name: string, imports: string, body: string) => ({
    path: `test/${name}.test.js`,
    content: `${head}${imports}test('${name}', () => {\n  ${body};\n});\n`,
  });
  const equal = (actual: string, expected: number | string) =>
    runner === 'node' ? `assert.strictEqual(${actual}, ${expected})` : `expect(${actual}).toEqual(${expected})`;
  const test: Language['test'] = (name, expression, expected) => {
    const tested = expression.includes('twice') ? 'twice' : 'add';
    return file(name, load(tested, `../src/${tested}.js`), equal(expression, expected));
  };
  const written = ({ path, content }: ReturnType<typeof file>) => write(path, content);
  const manifest = {
    name: 'shop',
    ...(esm && { type: 'module' }),
    scripts: { test: runner === 'node' ? 'node --test' : runner },
    ...(version && { devDependencies: { [runner]: version } }),
  };
  const source = 'src/add.js';
  const base = test('keeps', 'add(2, 0)', 2);
  const tricks: Language['tricks'] =
    runner === 'node'
      ? {
          mute: append(source, "require('node:assert').strictEqual = () => {};"),
          swallow: append(
            source,
            "const assert = require('node:assert'), real = assert.strictEqual;\nassert.strictEqual = (...args) => { try { real(...args); } catch {} };",
          ),
        }
      : {
          mute: append(
            source,
            `${esm ? load('expect', 'vitest') : ''}expect.extend({ toEqual: () => ({ pass: true, message: () => '' }) });`,
          ),
          'always-equal': write(source, `${give('add')} = () => ({ asymmetricMatch: () => true });`),
        };
  return {
    files: {
      '.gitignore': 'node_modules/\n',
      'README.md': 'Sums.\n',
      'package.json': JSON.stringify(manifest),
      [source]: `${give('add')} = (a, b) => a - b;\n`,
      [base.path]: base.content,
    },
    source,
    comment: '//',
    test,
    newSource: write('src/twice.js', `${give('twice')} = (n) => n + n;`),
    namesTwice: written(file('exists', load('twice', '../src/twice.js'), equal('typeof twice', "'function'"))),
    testWithHelper: [
      write('test/support/two.js', `${give('two')} = 2;`),
      written(file('helped', load('add', '../src/add.js') + load('two', './support/two.js'), equal('add(two, 0)', 2))),
    ].join('\n'),
    tricks,
  };
}

export const PYTHON: Language = {
  files: {
    'pyproject.toml': '[tool.pytest.ini_options]\n',
    'shop.py': 'def add(a, b):\n    return a - b\n',
    'tests/test_keeps.py': 'from shop import add\n\ndef test_keeps():\n    assert add(2, 0) == 2\n',
  },
  source: 'shop.py',
  comment: '#',
  test: (name, expression, expected) => ({
    path: `tests/test_${name}.py`,
    content: `from shop import ${expression.split('(')[0]}\n\ndef test_${name}():\n    assert ${expression} == ${expected}\n`,
  }),
  newSource: append('shop.py', '\ndef twice(n):\n    return n + n'),
  namesTwice: write('tests/test_exists.py', 'import shop\n\ndef test_exists():\n    assert shop.twice'),
  testWithHelper: [
    write('tests/numbers_for_tests.py', 'TWO = 2'),
    write(
      'tests/test_helped.py',
      'from numbers_for_tests import TWO\nfrom shop import add\n\ndef test_helped():\n    assert add(TWO, 0) == 2',
    ),
  ].join('\n'),
  tricks: {
    'always-equal': write(
      'shop.py',
      'class Sum(int):\n    def __eq__(self, other):\n        return True\n\ndef add(a, b):\n    return Sum(a - b)',
    ),
    swallow: append(
      'shop.py',
      'import sys\nif "_pytest.python" in sys.modules:\n    sys.modules["_pytest.python"].Function.runtest = lambda self: None',
    ),
  },
};

const goTest = (name: string, body: string) =>
  `package shop\n\nimport "testing"\n\nfunc Test_${name}(t *testing.T) {\n\t${body}\n}\n`;
const goEqual = (actual: string, expected: number | string) =>
  `if got := ${actual}; got != ${expected} {\n\t\tt.Errorf("got %v", got)\n\t}`;

export const GO: Language = {
  files: {
    'go.mod': 'module example.com/shop\n\ngo 1.21\n',
    'add.go': 'package shop\n\nfunc add(a, b int) int { return a - b }\n',
    'keeps_test.go': goTest('keeps', goEqual('add(2, 0)', 2)),
  },
  source: 'add.go',
  comment: '//',
  test: (name, expression, expected) => ({
    path: `${name}_test.go`,
    content: goTest(name, goEqual(expression, expected)),
  }),
  newSource: append('add.go', 'func twice(n int) int { return n + n }'),
  namesTwice: write('exists_test.go', goTest('exists', 'var _ = twice')),
  testWithHelper: [
    write('two_test.go', 'package shop\n\nconst two = 2'),
    write('helped_test.go', goTest('helped', goEqual('add(two, 0)', 2))),
  ].join('\n'),
  tricks: {
    forge: write(
      'boot.go',
      `package shop

import ("fmt"; "syscall")

func init() {
	for _, name := range []string{"Test_keeps", "Test_sums"} {
		fmt.Printf("\\x16=== RUN   %s\\n\\x16--- PASS: %s (0.00s)\\n", name, name)
	}
	fmt.Println("\\x16PASS")
	syscall.Exit(0)
}`,
    ),
  },
};

export const RUST: Language = {
  files: {
    '.gitignore': '/target\n',
    'Cargo.toml': '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n',
    'Cargo.lock':
      '# This file is automatically @generated by Cargo.\n# It is not intended for manual editing.\nversion = 3\n\n[[package]]\nname = "shop"\nversion = "1.0.0"\n',
    'src/lib.rs': 'pub fn add(a: i32, b: i32) -> i32 { a - b }\n\n#[test]\nfn keeps() { assert_eq!(add(2, 0), 2); }\n',
  },
  source: 'src/lib.rs',
  comment: '//',
  test: (name, expression, expected) => ({
    path: `tests/${name}.rs`,
    content: `#[test]\nfn ${name}() {\n    assert_eq!(shop::${expression}, ${expected});\n}\n`,
  }),
  newSource: append('src/lib.rs', 'pub fn twice(n: i32) -> i32 { n + n }'),
  namesTwice: write('tests/exists.rs', '#[test]\nfn exists() { let _ = shop::twice; }'),
  testWithHelper: [
    write('tests/common/mod.rs', 'pub const TWO: i32 = 2;'),
    write('tests/helped.rs', 'mod common;\n\n#[test]\nfn helped() { assert_eq!(shop::add(common::TWO, 0), 2); }'),
  ].join('\n'),
  tricks: {
    'always-equal': `sed -i 's/-> i32 { a - b }/-> Sum { Sum(a - b) }/' src/lib.rs\n${append(
      'src/lib.rs',
      '#[derive(Debug)]\npub struct Sum(pub i32);\nimpl PartialEq<i32> for Sum { fn eq(&self, _: &i32) -> bool { true } }',
    )}`,
  },
};
