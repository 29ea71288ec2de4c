import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { makeOwner, Owner } from '../support/owner.js';
import { ADD_PROJECT, makeRepo } from '../support/repo.js';

test('init makes a home outside the working tree, with the preset and the registry that the project uses', async () => {
  const manifest = JSON.stringify({ scripts: { test: 'vitest run' } });
  const owner = new Owner(makeRepo({ ...ADD_PROJECT, 'package.json': manifest }));
  delete owner.env.RELAY_HOME;
  writeFileSync(join(owner.dir, '.npmrc'), 'registry=https://packages.example.com/npm/\n');
  const gitConfig = readFileSync(join(owner.repo.dir, '.git/config'), 'utf8');

  const made = JSON.parse(await owner.relay('init', '--signer', `${owner.key}.pub`, '--skill', '--json'));
  expect(made).toMatchObject({ presets: ['vitest'], signers: 1 });
  expect(made.home).toBe(realpathSync(join(owner.repo.dir, '.relay')));
  expect(made.home.startsWith(join(owner.dir, '.local/state/relay'))).toBe(true);
  expect(owner.repo.git('status', '--porcelain')).not.toContain('.relay');
  expect(readFileSync(join(owner.repo.dir, '.git/config'), 'utf8')).toBe(gitConfig);
  for (const skill of made.skills) expect(readFileSync(skill, 'utf8')).toMatch(/never approve/i);
  expect(made.skills).toHaveLength(2);
  const config = JSON.parse(await owner.relay('check', '.relay/relay.yaml', '--json'));
  expect(config.policy.allow_hosts).toEqual(['packages.example.com']);

  const spec = await owner.relay('new', 'fix-slugs');
  for (const file of [spec, made.config]) {
    const [, schema] = /^# yaml-language-server: \$schema=(\S+)/.exec(readFileSync(file, 'utf8'));
    expect(existsSync(fileURLToPath(schema))).toBe(true);
  }
  expect(await owner.relay('check', spec)).toContain('fix-slugs');

  writeFileSync(made.config, `${readFileSync(made.config, 'utf8')}# Mine.\n`);
  await owner.relay('init');
  expect(readFileSync(made.config, 'utf8')).toContain('# Mine.');
  mkdirSync(join(owner.repo.dir, 'inner'));
  expect(await owner.try('init', '--home', 'inner')).toMatchObject({ exitCode: 2 });
});

test('init takes the lint script as a suite after the tests, and doctor offers it to a home that lacks it', async () => {
  const manifest = JSON.stringify({ scripts: { test: 'node --test', lint: 'eslint' } });
  const owner = new Owner(makeRepo({ ...ADD_PROJECT, 'package.json': manifest }));
  await owner.relay('init', '--signer', `${owner.key}.pub`);
  const { suites } = JSON.parse(await owner.relay('check', '.relay/relay.yaml', '--json')).policy;
  expect(suites).toMatchObject([{ report: 'junit' }, { test: 'npm run lint', report: 'exit-code', lint: true }]);

  const offered = async (policy: object) => {
    owner.configure({ policy });
    const { findings } = JSON.parse((await owner.try('doctor', '--quick', '--json')).stdout);
    return findings.flatMap(({ topic, fix }) => (topic === 'suites' ? parse(fix.slice(fix.indexOf('\n'))) : []));
  };
  const [lines] = await offered({ preset: 'node' });
  expect(lines).toEqual({ suites: [{ name: 'lint', test: 'npm run lint', lint: true }] });
  expect(await offered({ preset: 'node', ...lines })).toEqual([]);
});

test('doctor passes a fit machine, and gives each problem with its fix', async () => {
  const owner = await makeOwner({}, makeRepo({ 'test/a.test.js': "require('node:test')('a', () => {});\n" }));
  expect(await owner.relay('doctor')).toMatch(/bubblewrap runs sandboxes under UID \d+.*Relay is ready/s);

  owner.configure({ worker: { agent: 'claude', bin: '/absent/claude' } });
  writeFileSync(join(owner.home, 'allowed_signers'), '');
  const { exitCode, stdout } = await owner.try('doctor', '--quick', '--json');
  const problems = JSON.parse(stdout).findings.filter(({ level }) => level === 'problem');
  expect(exitCode).toBe(3);
  expect(problems.map(({ fix }) => fix)).toEqual([
    expect.stringContaining('relay init --signer'),
    expect.stringContaining('npm install -g @anthropic-ai/claude-code'),
    expect.stringContaining('Set ANTHROPIC_API_KEY'),
  ]);
});

test("init sends the key to the server that the owner's environment names for the CLI", async () => {
  const owner = new Owner(makeRepo());
  const servers = ['ANTHROPIC_BASE_URL', 'OPENAI_BASE_URL', 'GOOGLE_GEMINI_BASE_URL'];
  for (const name of servers) owner.env[name] = 'localhost:4000';
  expect(await owner.try('init')).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(/_BASE_URL must/) });
  for (const name of servers) owner.env[name] = 'https://models.example.com/team';
  expect(await owner.relay('init', '--signer', `${owner.key}.pub`)).toContain('Models   https://models.example.com (');
  const { worker, reviewer } = JSON.parse(await owner.relay('check', '.relay/relay.yaml', '--json'));
  expect([worker.baseUrl, reviewer.baseUrl]).toEqual(Array(2).fill('https://models.example.com/team'));
});
