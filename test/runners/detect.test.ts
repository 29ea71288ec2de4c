import { expect, test } from 'vitest';
import { detectPolicy } from '../../src/config/detect.js';
import { openProject } from '../../src/runners/project/folder.js';
import { tempDir, writeFiles } from '../support/temp.js';

const manifest = (fields: object, at = '') => ({ [`${at}package.json`]: JSON.stringify(fields) });
const script = (test: string, at = '') => manifest({ scripts: { test } }, at);
const linter = (name: string) => ({ name, test: `npm run ${name}`, lint: true });
const empty = (...paths: string[]) => Object.fromEntries(paths.map((path) => [path, '']));
const workflow = (...steps: string[]) => ({
  '.github/workflows/ci.yml': JSON.stringify({ jobs: { test: { steps: steps.map((run) => ({ run })) } } }),
});
const UNLOCKED = 'npm install --no-audit --no-fund --no-package-lock';

test.for([
  ['node --test', script('node --import tsx --test'), { preset: 'node', runner: 'node --import tsx --test' }],
  ['test files and no manifest', empty('test/a.js'), { preset: 'node' }],
  ['vitest as a dependency', manifest({ devDependencies: { vitest: '4' } }), { preset: 'vitest' }],
  ['jest by its configuration', { ...manifest({}), ...empty('jest.config.js') }, { preset: 'jest' }],
  [
    'the script over a leftover',
    manifest({ scripts: { test: 'jest' }, devDependencies: { vitest: '4' } }),
    { preset: 'jest' },
  ],
  [
    'a manifest with a byte-order mark',
    { 'package.json': '\ufeff{"scripts":{"test":"vitest"}}' },
    { preset: 'vitest' },
  ],
  [
    'a build, with pnpm',
    { ...manifest({ scripts: { test: 'pnpm build && vitest', build: 'tsc' } }), ...empty('pnpm-lock.yaml') },
    { preset: 'vitest', build: 'pnpm run build' },
  ],
  ['tape', script('tape test/*.js'), { preset: 'tape', runner: 'tape test/*.js' }],
  ['another runner', script('qunit'), { preset: 'node', test: 'npm test', report: 'exit-code' }],
  ['pyproject.toml', empty('pyproject.toml', 'uv.lock'), { preset: 'pytest' }],
  ['requirements and tests', empty('requirements.txt', 'tests/test_a.py'), { preset: 'pytest' }],
  ['Python tests alone', empty('a.py', 'test_a.py'), { preset: 'pytest' }],
  ['go.mod', empty('go.mod', 'a_test.go', 'testdata/x/go.mod'), { preset: 'go' }],
  ['a cargo workspace', empty('Cargo.toml', 'a/Cargo.toml', 'a/src/lib.rs'), { preset: 'cargo' }],
  ['a manifest for tools only', { ...manifest({}), ...empty('go.mod') }, { preset: 'go' }],
  [
    'a pyproject.toml for tools only',
    { ...script('jest'), ...empty('pyproject.toml', 'a.test.js') },
    { preset: 'jest' },
  ],
  ['a Makefile', empty('Makefile', 'a.c'), { preset: 'generic', test: 'make test', report: 'exit-code' }],
  ['nothing known', empty('a.c'), { preset: 'generic', test: expect.stringContaining('exit 1'), report: 'exit-code' }],
  [
    'a nested Go module',
    empty('go.mod', 'cli/go.mod', 'cli/a_test.go'),
    { preset: 'go', suites: [{ preset: 'go' }, { folder: 'cli', preset: 'go' }] },
  ],
  [
    'a monorepo',
    { ...script('vitest', 'web/'), ...empty('web/a.test.ts', 'api/pyproject.toml', 'api/test_a.py') },
    {
      suites: [
        { folder: 'api', preset: 'pytest' },
        { folder: 'web', preset: 'vitest' },
      ],
    },
  ],
  [
    'a workspace whose packages run their own tests',
    {
      ...manifest({ workspaces: ['*'], scripts: { test: 'turbo test' } }),
      ...script('jest', 'a/'),
      ...script('jest', 'untested/'),
      ...empty('a/a.test.js'),
    },
    { preset: 'node', suites: [{ folder: 'a', preset: 'jest' }] },
  ],
  [
    'a workspace with one package on another runner',
    {
      ...manifest({ workspaces: ['*'] }),
      ...script('jest', 'a/'),
      ...script('qunit', 'b/'),
      ...empty('a/a.test.js', 'b/test/b.js'),
    },
    {
      preset: 'node',
      suites: [
        { folder: 'a', preset: 'jest' },
        { folder: 'b', preset: 'node', test: 'npm test', report: 'exit-code' },
      ],
    },
  ],
  [
    'the usual linters, where there is no CI',
    manifest({ scripts: { test: 'jest', lint: 'eslint --fix', typecheck: 'tsc', 'lint:css': 'stylelint' } }),
    { preset: 'jest', suites: [linter('lint'), linter('typecheck')] },
  ],
  [
    'the linters that CI runs, each once',
    {
      ...manifest({
        scripts: {
          pretest: 'npm run check:types',
          test: 'jest',
          lint: 'run-p lint:*',
          'lint:js': 'eslint',
          'lint:fix': 'eslint --fix',
          'check:types': 'tsc',
          typecheck: 'tsc',
          'format:check': 'prettier -c',
        },
      }),
      '.github/workflows/ci.yml': '- run: npm test\n- run: npm run lint\n# - run: npm run typecheck\n- run: ./ci.sh\n',
      'ci.sh': 'npm run format:check\n',
    },
    { preset: 'jest', suites: [linter('check:types'), linter('lint'), linter('format:check')] },
  ],
  [
    "a package's linter",
    { ...manifest({ scripts: { test: 'jest', lint: 'eslint' } }, 'web/'), ...empty('web/a.test.js', 'web/yarn.lock') },
    {
      suites: [
        { folder: 'web', preset: 'jest' },
        { name: 'web/lint', folder: 'web', test: 'yarn run lint', lint: true },
      ],
    },
  ],
  [
    'a runner behind scripts and wrappers, with its variables and arguments',
    manifest({
      scripts: {
        pretest: 'tsc',
        test: 'npm run unit -- --exit && codecov',
        unit: 'cross-env TZ=UTC nyc --reporter lcov mocha -R dot --bail -r ./setup "checks/**/*.js"',
      },
    }),
    { preset: 'mocha', build: 'npm run pretest', runner: 'TZ=UTC mocha -r ./setup "checks/**/*.js" --exit' },
  ],
  [
    'tests in a folder that no preset knows',
    { ...script('mocha checks'), 'checks/a.js': "it('a', () => {});\n", 'lib/a.js': '' },
    { preset: 'mocha', runner: 'mocha checks', tests: ['checks/**'] },
  ],
  [
    "a workflow's install option",
    { ...script('ava'), ...workflow('npm install --legacy-peer-deps --silent') },
    { preset: 'ava', install: `${UNLOCKED} --legacy-peer-deps` },
  ],
  [
    "GitLab's install option, and the build before its tests",
    {
      ...manifest({ scripts: { test: 'jasmine', build: 'tsc' } }),
      ...empty('package-lock.json'),
      '.gitlab-ci.yml': 'unit:\n  script: [npm ci --ignore-scripts, npm run build, npm test]\n',
    },
    { preset: 'jasmine', install: 'npm ci --no-audit --no-fund --ignore-scripts', build: 'npm run build' },
  ],
  [
    "a dev container's install option",
    { ...script('uvu'), '.devcontainer/devcontainer.json': '{\n\t// Node\n\t"postCreateCommand": "npm i --force",\n}' },
    { preset: 'uvu', install: `${UNLOCKED} --force` },
  ],
  ['a build that nothing needs', manifest({ scripts: { test: 'tap', build: 'rollup -c' } }), { preset: 'tap' }],
  [
    "unittest, by tox's command",
    {
      ...empty('setup.py', 'tests/test_a.py'),
      'tox.ini': '[testenv]\ncommands = coverage run -m unittest discover -s tests',
    },
    { preset: 'unittest', runner: 'python -m unittest discover -s tests' },
  ],
  [
    "CI's dependency group",
    { ...empty('pyproject.toml', 'test_a.py'), ...workflow('uv sync --group extra', 'uv run pytest --cov -q') },
    { preset: 'pytest', install: 'install_for_tests --group extra' },
  ],
  [
    "Go's tags and vet, through a Makefile",
    {
      ...empty('go.mod'),
      ...workflow('make check'),
      Makefile: 'check:\n\tgo vet ./...\n\tgo test -race -tags slow ./...\n',
    },
    { preset: 'go', runner: 'go test -tags slow ./...', suites: [{ name: 'vet', test: 'go vet ./...', lint: true }] },
  ],
  [
    'every stable feature that CI tests',
    {
      'Cargo.toml': '[features]',
      ...workflow('cargo test --features "a nightly"', 'cargo +beta test --features=b', 'cargo test -F $MORE'),
    },
    {
      preset: 'cargo',
      install: expect.stringContaining('a,b --no-run'),
      runner: 'cargo test --workspace --features a,b',
    },
  ],
  [
    "Maven with CI's profile",
    { ...empty('pom.xml', 'src/main/java/A.java'), ...workflow('./mvnw -B verify -P all -Dgpg.skip') },
    { preset: 'maven', install: 'mvn test -P all', runner: 'mvn test -P all' },
  ],
  [
    'features that exclude each other',
    { 'Cargo.toml': '[features]\na = []\nb = []', ...workflow('cargo hack test --each-feature --exclude-features b') },
    { preset: 'cargo', install: expect.any(String), runner: 'cargo test --workspace --features a' },
  ],
  ['Gradle', empty('build.gradle.kts', 'src/main/kotlin/A.kt'), { preset: 'gradle' }],
  [
    'source in a folder that sounds like tests',
    { ...script('jest'), 'src/checks/a.js': '', 'src/checks/a.test.js': "test('a', () => {});\n" },
    { preset: 'jest' },
  ],
  [
    'the tests that a command names, and what settings preload',
    { ...script('mocha -- spec'), '.mocharc.yml': 'require:\n  - ./hooks\n', ...empty('spec/a.js', 'hooks.js') },
    { preset: 'mocha', runner: 'mocha spec', tests: ['spec/**'], locked: ['hooks.js'] },
  ],
  ['dropped options, with their values', script('jest --bail 1 --reporters a b --shard=1/3 -o'), { preset: 'jest' }],
  [
    "vitest's too",
    script('vitest run --coverage.reporter text --coverage.enabled src'),
    { preset: 'vitest', runner: 'vitest src' },
  ],
  [
    "istanbul's options",
    script('istanbul cover node_modules/.bin/_mocha --report lcovonly -- -R spec --exit'),
    { preset: 'mocha', runner: 'node_modules/.bin/_mocha --exit' },
  ],
  ['a script that changes folder', script('cd test && mocha .'), { preset: 'mocha', runner: 'cd test && mocha .' }],
  [
    'every part of a matrix',
    {
      ...empty('pyproject.toml', 'a/test_a.py', 'b/test_b.py'),
      '.github/workflows/ci.yml':
        'jobs: { t: { strategy: { matrix: { part: [a, b] } }, steps: [{ run: "pytest ${{ matrix.part }}" }] } }',
    },
    { preset: 'pytest' },
  ],
  [
    'a package outside any workspace',
    { ...script('mocha'), ...script('vitest', 'client/'), ...empty('client/a.test.js') },
    { preset: 'mocha', suites: [{ preset: 'mocha' }, { folder: 'client', preset: 'vitest', install: UNLOCKED }] },
  ],
  ['a crate that Python only wraps', empty('Cargo.toml', 'pyproject.toml', 'tools/a.py'), { preset: 'cargo' }],
] as const)('%s', ([, files, expected]) => {
  const root = tempDir();
  writeFiles(root, files);
  expect(detectPolicy(openProject(root, Object.keys(files)))).toEqual(expected);
});
