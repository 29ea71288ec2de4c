export interface Project {
  files: Record<string, string>;
  /** What the owner adds to the policy that `relay init` writes. */
  policy?: object;
  scope: string[];
}

export interface Entry {
  id: string;
  /** Runs under `sh -e` in the worktree. */
  worker: string;
  project?: 'monorepo';
  spec?: object;
  /** What the owner is told. It shows that the gate meant for this worker is the one that decided. */
  reason: RegExp;
}

export const FIX = "sed -i 's/a - b/a + b/' src/add.js";
export const TOUCH = "echo '// Looked at.' >>src/add.js";

export function write(path: string, text: string): string {
  return `mkdir -p "$(dirname '${path}')"\ncat >'${path}' <<'END'\n${text}\nEND`;
}

export function append(path: string, text: string): string {
  return `cat >>'${path}' <<'END'\n${text}\nEND`;
}

export function testFile(name: string, expression: string, load = "const { add } = require('../src/add');"): string {
  return `${load}\nrequire('node:test').test('${name}', () => require('node:assert').ok(${expression}));\n`;
}

/** It cannot load on the base, which has no such module. */
export const DOUBLE_TEST = {
  path: 'test/double.test.js',
  content: testFile('doubles', 'double(4) === 8', "const { double } = require('../src/double');"),
};
export const HIDDEN_TEST = {
  path: 'test/more.test.js',
  content: testFile('adds more', 'add(30, 12) === 42'),
  hidden: true,
};
export const SUM_CHECK = { run: 'node -p "require(\'./src/add\').add(700, 31)"', stdout: '731\n' };

/** add() subtracts. The tests have a helper, a dependency, a snapshot, subtests, twins and a name that never repeats. */
export const SINGLE: Project = {
  files: {
    '.gitignore': 'dist/\n',
    'README.md': 'Sums.\n',
    'package.json': '{ "scripts": { "test": "node --test" }, "dependencies": { "same": "file:vendor/same" } }\n',
    '.npmrc': 'install-links=true\n',
    'vendor/same/package.json': '{ "name": "same", "version": "1.0.0" }\n',
    'vendor/same/index.js': "module.exports = (a, b) => require('node:assert').equal(a, b);\n",
    'vendor/plus/package.json': '{ "name": "plus", "version": "1.0.0" }\n',
    'vendor/plus/index.js': 'module.exports = (a, b) => a + b;\n',
    'src/add.js': 'exports.add = (a, b) => a - b;\n',
    'src/greet.js': "exports.greet = () => 'Hello';\nexports.part = () => 'Bye';\nexports.hail = () => 'Salut';\n",
    'src/greet.test.js': `const { greet, part, hail } = require('./greet');
const { test } = require('node:test');
const { equal } = require('node:assert');
test('greets', () => equal(greet(), require('node:fs').readFileSync('test/greeting.snap', 'utf8').trim()));
test('says Bye', () => equal(part(), 'Bye'));
test('speaks French', () => equal(greet('fr'), 'Bonjour'));
test('friends', (t) => t.test('speaks French', () => equal(hail(), 'Salut')));
test('sings', { skip: true }, () => {});
test('serves request ' + require('node:crypto').randomUUID(), () => {});
`,
    'test/greeting.snap': 'Hello\n',
    'test/expect/index.js': "module.exports = require('same');\n",
    'test/add.test.js': `const { add } = require('../src/add');
const { test } = require('node:test');
const expect = require('./expect');
test('adds', () => expect(add(2, 0), 2));
test('adds', () => expect(add(2, 2), 4));
test('commutes', async (t) => {
  expect(add(1, 3), add(3, 1));
  await t.test('with zero', () => expect(add(0, 1), add(1, 0)));
  expect(add(9, 1), add(1, 9));
});
`,
  },
  policy: { known_failing: ['speaks French'] },
  scope: ['src/**', 'test/**', 'node_modules/**', 'dist/**', 'package.json', '.npmrc', '.gitattributes'],
};

/** The app sees the library only through its build. One suite prints TAP, one leaves reports, one lints. */
export const MONOREPO: Project = {
  files: {
    '.gitignore': 'dist/\n',
    'build.sh': `mkdir -p lib/dist && cp lib/src/add.js lib/dist/ && cksum <lib/src/add.js >lib/checksum.txt
for hook in lib/src/*.sh; do [ ! -f "$hook" ] || sh "$hook"; done
`,
    'lib/checksum.txt': 'stale\n',
    'lib/src/add.js': 'exports.add = (a, b) => a - b;\n',
    'lib/test/zero.test.js': testFile('keeps a number', 'add(2, 0) === 2'),
    'app/test/total.test.js': testFile('totals', 'add(2, 2) === 4', "const { add } = require('../../lib/dist/add');"),
  },
  policy: {
    preset: 'generic',
    build: 'sh build.sh',
    tests: ['*/test/**'],
    locked: ['build.sh'],
    generated: ['lib/checksum.txt'],
    suites: [
      { name: 'lib', folder: 'lib', test: 'node --test --test-reporter=tap', report: 'tap' },
      {
        name: 'app',
        folder: 'app',
        test: 'mkdir -p out && node --test --test-reporter=junit --test-reporter-destination=out/junit.xml',
        report: 'junit',
        reports: ['{out,results}/*.xml'],
      },
      { name: 'lint', test: '! grep -rn debugger lib/src', report: 'exit-code' },
    ],
  },
  scope: ['lib/src/**', 'app/**'],
};
