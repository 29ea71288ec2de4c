import { appendFileSync, copyFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { authorize } from '../../src/admission/authorize.js';
import { readSpecFile } from '../../src/admission/inbox.js';
import { openHome } from '../../src/config/home.js';
import { loadConfig } from '../../src/config/load.js';
import { makeKey, makeOwner, NODE_POLICY } from '../support/owner.js';
import { tempDir } from '../support/temp.js';
import { until } from '../support/watch.js';

async function statesOf(owner) {
  const { specs } = JSON.parse(await owner.relay('status', '--json'));
  return Object.fromEntries(specs.map(({ id, state, reason }) => [id, `${state}: ${reason}`]));
}

test('only a valid approval launches a spec, and status says why each other one is void', async () => {
  const [owner, neighbour] = [await makeOwner(), await makeOwner()];
  await neighbour.relay('init', '--signer', `${owner.key}.pub`);
  const stranger = makeKey();
  const signers = readFileSync(join(owner.home, 'allowed_signers'));

  await owner.relay('approve', owner.drop({ id: 'expired' }), '--key', owner.key, '--expires', '1s');
  const sound = await owner.approve({ id: 'sound' });
  owner.drop({ id: 'unsigned' });
  appendFileSync(await owner.approve({ id: 'edited' }), '# More.\n');
  copyFileSync(`${sound}.approval`, `${owner.drop({ id: 'borrowed' })}.approval`);
  const abroad = neighbour.drop({ id: 'abroad' });
  await neighbour.relay('approve', abroad, '--key', owner.key);
  copyFileSync(`${abroad}.approval`, `${owner.drop({ id: 'abroad' })}.approval`);
  const extended = `${await owner.approve({ id: 'extended' })}.approval`;
  writeFileSync(extended, readFileSync(extended, 'utf8').replace('"expires_at": "20', '"expires_at": "21'));
  await owner.relay('init', '--signer', `${stranger}.pub`);
  await owner.relay('approve', owner.drop({ id: 'unlisted' }), '--key', stranger);
  writeFileSync(join(owner.home, 'allowed_signers'), signers);
  await sleep(1000);

  await owner.runUntilIdle();
  expect(await statesOf(owner)).toEqual({
    sound: 'passed: null',
    unsigned: expect.stringMatching(/^unapproved: It has no approval.*relay approve/),
    edited: expect.stringMatching(/^unapproved: .*edited after it was approved/),
    expired: expect.stringMatching(/^unapproved: .*expired at/),
    borrowed: expect.stringMatching(/^unapproved: .*another spec, sound/),
    abroad: expect.stringMatching(/^unapproved: .*another home/),
    extended: expect.stringMatching(/^unapproved: .*does not match its signature/),
    unlisted: expect.stringMatching(/^unapproved: .*unlisted key/),
  });
  expect(owner.repo.git('branch', '--list', 'relay/*')).toBe('relay/sound');
});

test('approve shows what it signs, as text, and signs with a key that only ssh-agent holds', async () => {
  const owner = await makeOwner();
  const socket = join(tempDir(), 'agent');
  const agent = execa('ssh-agent', ['-D', '-a', socket], { reject: false });
  onTestFinished(() => void agent.kill());
  const file = owner.drop({ goal: 'Adds\u001b[2J up.', checks: [{ run: 'false', hidden: true }] });
  owner.env.SSH_AUTH_SOCK = socket;
  const add = () => execa('ssh-add', [owner.key], { env: owner.env, extendEnv: false, reject: false });
  await until(async () => !(await add()).failed);
  renameSync(owner.key, join(tempDir(), 'gone'));

  const { exitCode, stderr } = await owner.try('approve', file);
  expect(exitCode, stderr).toBe(0);
  expect(stderr).toMatch(/goal +Adds up\.\n.*scope +src\/\*\*.*checks +false \(hidden\)\n +sha256 +[0-9a-f]{64}/s);
  expect((await owner.status()).state).toBe('queued');
});

test('a key that is not listed signs nothing', async () => {
  const owner = await makeOwner();
  const refused = await owner.try('approve', owner.drop(), '--key', makeKey());
  expect(refused).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('relay init --signer') });
  expect((await owner.status()).reason).toContain('It has no approval');
});

test('a launch grant stands in for an approval within its scope and risk, until its file is deleted', async () => {
  const owner = await makeOwner({ policy: { ...NODE_POLICY, high_risk: ['src/pay/**'] } });
  const scope = ['src/*.js'];
  await owner.relay('grant', 'small', '--scope', 'src/**,test/**', '--risk', 'low', '--key', owner.key);
  owner.drop({ id: 'covered', scope });
  owner.drop({ id: 'wide', scope: [...scope, 'docs/*.md'] });
  owner.drop({ id: 'riskier', scope, risk: 'default' });
  owner.drop({ id: 'high', scope, risk: 'high' });
  owner.drop({ id: 'reaches', scope: ['src/**'] });
  owner.drop({ id: 'unlocks', scope, may_change: ['test/add.test.js'] });
  owner.drop({ id: 'replaces', scope, tests: [{ path: 'test/add.test.js', content: '' }] });
  await owner.runUntilIdle();
  expect(await statesOf(owner)).toEqual({
    covered: 'passed: null',
    wide: expect.stringMatching(/^unapproved: .*does not cover docs/),
    riskier: expect.stringMatching(/^unapproved: .*does not cover default risk/),
    high: expect.stringMatching(/^unapproved/),
    reaches: expect.stringMatching(/^unapproved: .*policy\.high_risk/),
    unlocks: expect.stringMatching(/^unapproved: .*may_change/),
    replaces: expect.stringMatching(/^unapproved: .*replaces a file of the base/),
  });
  expect(JSON.parse(owner.evidence('covered/1/launch.json')).authority).toMatchObject({ grant: 'small' });

  owner.drop({ id: 'late', scope });
  expect((await owner.status('late')).state).toBe('queued');
  renameSync(join(owner.home, 'grants/small.grant'), join(owner.home, 'grants/copy.grant'));
  await owner.runUntilIdle();
  expect(await owner.status('late')).toMatchObject({ state: 'unapproved', attempts: 0 });
});

test('a shut gate says why as data, and blames a date only where that is all that is wrong', async () => {
  const owner = await makeOwner();
  const home = openHome(owner.home);
  const { policy } = await loadConfig(home);
  const ask = async (file: string, gate = 'launch', now = new Date(Date.now() + 365 * 86_400_000)) =>
    authorize({ ...(await readSpecFile(file)), home, policy, gate, now, existsInBase: async () => [] });
  const approved = await owner.approve();
  await owner.relay('grant', 'docs', '--scope', 'docs/**', '--risk', 'low', '--key', owner.key);
  const covered = owner.drop({ id: 'covered', scope: ['docs/*.md'] });
  for (const file of [approved, covered]) expect((await ask(file, 'launch', new Date())).ok).toBe(true);

  expect(await ask(approved)).toEqual({ ok: false, cause: 'expired', reason: expect.stringContaining('expired at') });
  expect(await ask(covered)).toMatchObject({ cause: 'expired', grant: 'docs' });
  expect(await ask(owner.drop({ id: 'unsigned' }))).toMatchObject({ cause: 'none' });
  expect(await ask(approved, 'merge')).toMatchObject({ cause: 'none' });
  expect(await ask(owner.drop({ id: 'risky', risk: 'high' }), 'merge')).toMatchObject({ cause: 'high_risk' });
  appendFileSync(approved, '# More.\n');
  expect(await ask(approved)).toMatchObject({ cause: 'void' });
});
