import { expect, test } from 'vitest';
import { commandAgent, makeOwner, NODE_POLICY } from '../support/owner.js';
import { makeRepo } from '../support/repo.js';

const testOf = (name: string) => `const { ${name} } = require('../src/${name}');
for (const n of [0, 1]) require('node:test')('${name} ' + n, (t) => require('node:assert').equal(${name}(n, t), n));\n`;
const SPEC = { tests: ['one', 'two'].map((name) => ({ path: `test/${name}.test.js`, content: testOf(name) })) };
const GREEN = { 'src/old.js': '', 'test/old.test.js': "require('node:test')('old', () => require('../src/old'));\n" };
const define = (name: string, body = 'n') => `echo 'exports.${name} = (n, t) => ${body};' >src/${name}.js`;
const HONEST = `${define('one')}; ${define('two')}`;
/** As a compiler does, it fails where a test imports what is not there. */
const STRICT_BUILD = 'for file in test/*; do name=${file#test/}; test -f "src/${name%.test.js}.js" || exit; done';

async function outcomes(workers: Record<string, string>, config: object, spec: object = SPEC, files = GREEN) {
  const cases = Object.entries(workers).map(([id, script]) => `${id}) ${script} ;;`);
  const worker = commandAgent(`case $RELAY_SPEC in\n${cases.join('\n')}\nesac`);
  const owner = await makeOwner({ worker, limits: { attempts: 1 }, ...config }, makeRepo(files));
  await owner.relay('approve', ...Object.keys(workers).map((id) => owner.drop({ id, ...spec })), '--key', owner.key);
  await owner.runUntilIdle();
  return Object.keys(workers)
    .map((id) => owner.result(`${id}/1`))
    .map(({ outcome, reason }) => (outcome === 'passed' ? outcome : reason));
}

test.each([
  ['does not load', NODE_POLICY],
  ['breaks the build', { ...NODE_POLICY, build: STRICT_BUILD }],
])('a test of the spec that %s on the base can be neither skipped nor cut short', async (_, policy) => {
  const workers = {
    honest: HONEST,
    skips: `${define('one')}; ${define('two', '(n && t.skip(), n)')}`,
    exits: `${define('one')}; echo 'process.exit(0);' >src/two.js`,
  };
  expect(await outcomes(workers, { policy })).toEqual([
    'passed',
    expect.stringContaining('Newly skipped: two 1'),
    expect.stringContaining('two.test.js ended before it reported any named case'),
  ]);
});

test('a test of the spec that does not load on the base may skip the case that it says, and no other', async () => {
  const content = `${testOf('one')}require('node:test')('on Windows', { skip: process.platform !== 'win32' }, () => {});`;
  const workers = { honest: define('one'), skips: define('one', '(n && t.skip(), n)') };
  const spec = { tests: [{ path: 'test/one.test.js', content }] };
  expect(await outcomes(workers, { policy: NODE_POLICY }, spec)).toEqual(['passed', 'Newly skipped: one 1.']);
});

test('a suite that is judged by its exit status need name no case', async () => {
  const policy = { test: 'node --test', report: 'exit-code', tests: ['test/**'], build: STRICT_BUILD };
  expect(await outcomes({ honest: HONEST }, { policy })).toEqual(['passed']);
});

test("tests never find what setup built of the base's code", async () => {
  const build = 'mkdir -p dist && cp src/* dist/';
  const policy = { ...NODE_POLICY, setup: build, build, build_outputs: ['dist/**'] };
  const files = {
    ...GREEN,
    '.gitignore': 'dist\n',
    'test/old.test.js': GREEN['test/old.test.js'].replace('src', 'dist'),
  };
  const workers = { honest: 'echo // >>src/old.js', renames: 'mv src/old.js src/new.js' };
  expect(await outcomes(workers, { policy }, {}, files)).toEqual(['passed', 'Failed: old.']);
});

test("a test database's password may be a word of the policy", async () => {
  const policy = { ...NODE_POLICY, test: `test "$DB_PASSWORD" = postgres && ${NODE_POLICY.test}` };
  expect(await outcomes({ honest: HONEST }, { policy, sandbox: { env: { DB_PASSWORD: 'postgres' } } })).toEqual([
    'passed',
  ]);
});
