import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { initialise } from '../support/initialised.js';
import { listen } from '../support/listen.js';
import { commandAgent, makeOwner, Owner, RELAY_BIN } from '../support/owner.js';
import { ADD_PROJECT, FIX_ADD, makeRepo } from '../support/repo.js';
import { SHELL_POLICY, SHELL_PROJECT } from '../support/shell-project.js';

const textOf = (owner: Owner) => readFileSync(join(owner.home, 'relay.yaml'), 'utf8');
const policyOf = (owner: Owner) => parse(textOf(owner)).policy;
const doctor = async (owner: Owner, ...args: string[]) =>
  JSON.parse((await owner.try('doctor', '--json', ...args)).stdout);
const faultsOf = ({ findings }) =>
  findings.filter(({ topic, level }) => level !== 'ok' && /tests|toolchain/.test(topic));
const nodeTest = (name: string, body: string) => `require('node:test')('${name}', () => { ${body} });\n`;
const GREEN = { ...SHELL_PROJECT, 'src/add.sh': SHELL_PROJECT['vendor/plus.sh'] };

test('--fix mends an install, a missing .env, and failing and flaky tests; keeps comments; and then changes nothing', async () => {
  const owner = new Owner(
    makeRepo({
      ...ADD_PROJECT,
      '.gitignore': '.env\nnode_modules\n',
      '.env.example': 'COLOUR=red\n',
      'package.json': JSON.stringify({ scripts: { postinstall: 'exit 1', test: 'node --test' }, dependencies: {} }),
      'test/env.test.js': nodeTest('reads .env', "require('fs').readFileSync('.env')"),
      'test/flaky.test.js': nodeTest('wobbles', "require('assert')(process.env.RELAY_RERUN !== '1')"),
    }),
  );
  await initialise(owner, { worker: commandAgent(FIX_ADD) });
  const written = textOf(owner).replace('  allow_hosts', '  # ask Security first\n$&');
  writeFileSync(join(owner.home, 'relay.yaml'), written.replaceAll('\n', '\r\n'));
  expect(await doctor(owner)).toMatchObject({ ok: false, ready: false });

  const shown = await owner.relay('doctor', '--fix');
  expect(shown).toMatch(
    /An install script fails.*--ignore-scripts.*need a \.env.*known_failing: adds.*Relay is ready/s,
  );
  expect(policyOf(owner)).toMatchObject({ build: 'cp .env.example .env', known_failing: ['adds'], flaky: ['wobbles'] });
  const fixed = textOf(owner);
  expect(written.match(/# .*/g).filter((comment) => !fixed.includes(`${comment}\r\n`))).toEqual([]);

  expect(await doctor(owner, '--fix')).toMatchObject({ ready: true, changes: [] });
  expect(textOf(owner)).toBe(fixed);
  await owner.approve();
  await owner.runUntilIdle();
  expect(owner.result().reason).toMatch(/^Went from red to green: adds/);
});

test('--fix takes a home that judges by exit status to one that judges test by test, and finds its tests', async () => {
  const repo = makeRepo({
    'package.json': JSON.stringify({ scripts: { test: 'node --test unit/*.js' } }),
    'unit/one.js': "const test = require('node:test');\ntest('one', () => {});\n",
  });
  const owner = await makeOwner({ policy: { preset: 'node', test: 'npm test', report: 'exit-code' } }, repo);
  expect(faultsOf(await doctor(owner))).toMatchObject([{ message: expect.stringContaining('Judged by exit status') }]);
  expect(faultsOf(await doctor(owner, '--fix'))).toEqual([]);
  expect(policyOf(owner)).toEqual({ preset: 'node', runner: 'node --test unit/*.js', tests: ['unit/**'] });
});

test("--fix keeps the owner's other suites, and leaves out a glob that is commented out", async () => {
  const repo = makeRepo({
    'package.json': JSON.stringify({ scripts: { test: 'node --test unit/*.js' } }),
    'unit/one.js': "const test = require('node:test');\ntest('one', () => {});\n",
  });
  const contract = { name: 'contract', test: 'test -d unit' };
  const owner = await makeOwner({ policy: { suites: [{ name: 'unit', test: 'npm test' }, contract] } }, repo);
  const before = `${textOf(owner)}# - unit/**\n`;
  writeFileSync(join(owner.home, 'relay.yaml'), before);
  expect((await doctor(owner, '--fix')).ready).toBe(true);
  expect(policyOf(owner)).toEqual({
    preset: 'node',
    suites: [contract, { preset: 'node', runner: 'node --test unit/*.js' }],
  });
  expect(readFileSync(join(owner.home, 'relay.yaml.bak'), 'utf8')).toBe(before);
});

test('doctor names an excused test that passes, and --quick does not say ready', async () => {
  const owner = await makeOwner({ policy: { ...SHELL_POLICY, known_failing: ['adds'] } }, makeRepo(GREEN));
  expect(faultsOf(await doctor(owner))).toMatchObject([
    { message: expect.stringMatching(/^Passing on the base.*adds/) },
  ]);
  expect(await doctor(owner, '--quick')).toMatchObject({ ok: true, ready: false });
});

test('--fix drops a build that fails and that no test needs, and lists what a good one writes', async () => {
  const owner = await makeOwner({ policy: { ...SHELL_POLICY, build: 'false' } }, makeRepo(GREEN));
  expect((await doctor(owner, '--fix')).ready).toBe(true);
  expect(policyOf(owner).build).toBeUndefined();

  owner.configure({ policy: { ...SHELL_POLICY, build: 'echo Hello >src/greeting' } });
  expect((await doctor(owner)).ready).toBe(false);
  expect((await doctor(owner, '--fix')).ready).toBe(true);
  expect(policyOf(owner).generated).toEqual(['src/greeting']);
});

test('a host that only the repository names is reached once the owner allows it, and not before', async () => {
  let requests = 0;
  const { port } = await listen(createServer((_, response) => response.end(String(++requests))));
  const host = `127.0.0.1:${port}`;
  const fetch = `require('http').get({ port: 3128, path: 'http://${host}/' }, (got) => process.exit(+(got.statusCode > 200)))`;
  const repo = makeRepo({ ...GREEN, 'fetch.js': fetch });
  const owner = await makeOwner({ policy: { ...SHELL_POLICY, setup: 'node fetch.js' } }, repo);
  const before = textOf(owner);

  const { stderr, exitCode } = await owner.try('doctor', '--fix');
  expect(stderr).toContain(`--allow-host ${host}`);
  expect([exitCode, requests, textOf(owner)]).toEqual([3, 0, before]);

  expect((await doctor(owner, '--fix', '--allow-host', host)).ready).toBe(true);
  expect([requests > 0, policyOf(owner).allow_hosts]).toEqual([true, [host]]);
});

test("init leaves a project's own registries out of allow_hosts", async () => {
  const pyproject = '[project]\nname = "a"\n[[tool.uv.index]]\nurl = "https://project.example/simple"\n';
  const owner = new Owner(makeRepo({ 'pyproject.toml': pyproject, 'test_a.py': '' }));
  owner.env.PIP_INDEX_URL = 'https://owner.example/simple';
  await initialise(owner, {});
  expect(policyOf(owner).allow_hosts).toEqual(['owner.example']);
});

test("so does an init that npm starts, with the project's settings in its variables", async () => {
  const owner = new Owner(makeRepo({ 'package.json': '{}', '.npmrc': 'registry=https://project.example/\n' }));
  writeFileSync(join(owner.dir, '.npmrc'), 'registry=https://owner.example/\nupdate-notifier=false\n');
  const { stdout } = await owner.paste(`npm exec --offline -c 'env; node ${RELAY_BIN} init'`);
  expect(stdout).toContain('npm_config_registry=https://project.example/');
  expect(policyOf(owner).allow_hosts).toEqual(['owner.example']);
});

test.for([
  ['counts after a clean run', { test: SHELL_POLICY.test, report: 'tap', setup: 'none' }, true, /^$/],
  ['is dropped if it does not run', { test: 'sh no-such-file', report: 'tap' }, false, /did no better/],
  ['is dropped if it invents its report', { test: "printf 'ok 1\\n1..1\\n'", report: 'tap' }, false, /test nothing/],
  ['may not widen allow_hosts', { test: SHELL_POLICY.test, allow_hosts: ['*'] }, false, /may not set allow_hosts/],
] as const)("the agent's policy %s", async ([, proposal, counts, why]) => {
  const worker = commandAgent(`cat >"$RELAY_OUTPUT" <<'END'\n${JSON.stringify(proposal)}\nEND`);
  const policy = { test: 'exit 127', report: 'tap' };
  const owner = await makeOwner({ policy, worker }, makeRepo(GREEN));
  const { stdout, stderr } = await owner.try('doctor', '--fix', '--agent', '--json');
  expect(/The agent spent \$[\d.]+\d\. ?(.*)/.exec(stderr)[1]).toMatch(why);
  expect([JSON.parse(stdout).ready, policyOf(owner)]).toEqual([counts, counts ? proposal : policy]);
});

test('a toolchain of the wrong version is named as the cause', async () => {
  const repo = makeRepo({
    '.nvmrc': 'v99\n',
    'package.json': JSON.stringify({ scripts: { test: 'node --from-the-future --test' } }),
    'test/a.js': nodeTest('a', ''),
  });
  const owner = new Owner(repo);
  await initialise(owner, { worker: commandAgent('true') });
  const [first] = faultsOf(await doctor(owner));
  expect(first.message).toMatch(
    /^\.nvmrc asks for Node 99, and the sandbox has \d+.*too old to know --from-the-future/,
  );
});

test('a base that cannot run its tests blocks a spec before its worker starts, until the policy is mended', async () => {
  const worker = commandAgent('cp vendor/plus.sh src/add.sh');
  const policy = { ...SHELL_POLICY, test: 'no-such-runner' };
  const owner = await makeOwner({ policy, worker }, makeRepo(SHELL_PROJECT));
  await owner.approve();
  await owner.runUntilIdle();
  expect(owner.result()).toMatchObject({ outcome: 'blocked', rounds: [] });
  expect(owner.result().reason).toMatch(/no worker was started.*no program named no-such-runner/);
  expect(JSON.stringify(await owner.needs())).toContain('relay doctor --fix');

  owner.configure({ policy: SHELL_POLICY, worker });
  await owner.relay('retry', 'fix-add');
  await owner.runUntilIdle();
  expect((await owner.status()).state).toBe('passed');
});

test('at a terminal, --fix offers user namespaces to a project that makes one', async () => {
  const repo = makeRepo({ ...GREEN, 'test/own.sh': 'unshare --user true; check unshares $? = 0\n' });
  const owner = await makeOwner({ policy: SHELL_POLICY }, repo);
  expect(JSON.stringify(await doctor(owner))).toContain('user_namespaces: true');
  const { stdout } = await owner.onTerminal(['doctor', '--fix'], { input: 'y\n' });
  expect(stdout).toMatch(/Allow them in sandboxes.*Relay is ready/s);
  expect(parse(textOf(owner))).toMatchObject({ sandbox: { user_namespaces: true }, policy: SHELL_POLICY });
  expect(policyOf(owner).known_failing).toBeUndefined();
});

test('init at a terminal goes straight on to --fix', async () => {
  const owner = await makeOwner({ policy: SHELL_POLICY }, makeRepo(SHELL_PROJECT));
  const args = ['init', '--signer', `${owner.key}.pub`];
  const { stdout } = await owner.onTerminal(args, { input: '\n' });
  expect(stdout).toMatch(/\[Y\/n\].*known_failing: adds.*Relay is ready/s);
  expect(policyOf(owner).known_failing).toEqual(['adds']);
});
