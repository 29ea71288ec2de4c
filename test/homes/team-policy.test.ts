import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { parseConfig } from '../../src/config/load.js';
import { sha256 } from '../../src/model/digest.js';
import { auditProblems, configureShop, job, makeShop, SHOP_CONFIG, specOf } from '../landing/shop.js';
import { Owner } from '../support/owner.js';

const FILE = 'relay-policy.yaml';
const version = (more = {}) => stringify({ policy: { ...SHOP_CONFIG.policy, ...more } });

test("each version of a team's policy is read from the base, and takes effect only once its hash is signed", async () => {
  const owner = await makeShop();
  owner.repo.commit({ [FILE]: version() });
  configureShop(owner, { policy: { file: FILE }, limits: { attempts: 1 } });
  const codes = async () => (await owner.needs()).map(({ code }) => code).filter((code) => code !== 'no_daemon');
  const run = async (id: string, ...rest) => {
    await owner.try('run', owner.drop(job(id, ...rest)), '--key', owner.key);
    return JSON.parse(owner.evidence(`${id}/1/policy.json`));
  };
  await owner.approve(job('first'));
  await owner.runUntilIdle();
  expect([specOf(owner, 'first').attempts, await codes()]).toEqual([0, ['policy_unsigned']]);
  await owner.relay('approve', '--policy', '--key', owner.key);
  await owner.runUntilIdle();
  expect([specOf(owner, 'first').state, await codes()]).toEqual(['passed', []]);

  // Whoever can commit weakens it, and copies the signature of the first version.
  const weak = version({ test: 'echo 1..1 >"$RELAY_REPORT"; echo ok 1 >>"$RELAY_REPORT"' });
  owner.repo.commit({ [FILE]: weak });
  const folder = join(owner.home, 'policies');
  copyFileSync(join(folder, readdirSync(folder)[0]), join(folder, `${sha256(weak)}.approval`));
  expect(await codes()).toEqual(['policy_unsigned']);
  expect((await run('second')).suites[0].test).toBe(SHOP_CONFIG.policy.test);

  owner.repo.commit({ [FILE]: version({ high_risk: ['billing/**'] }) });
  const { stderr } = await owner.try('approve', '--policy', '--key', owner.key);
  expect(stderr).toContain('It changes: high_risk.');
  expect((await run('third', `echo >>${FILE}`, { scope: ['*.yaml', 'src/**'] })).high_risk).toEqual(['billing/**']);
  expect(owner.result('third/1').reason).toContain(`locked files: ${FILE}`);

  // The first version is still signed, so going back to it needs nobody.
  owner.repo.commit({ [FILE]: version() });
  expect((await run('fourth')).high_risk).toEqual([]);
  expect(await auditProblems(owner)).toEqual([]);
});

test('init in a clone uses the file, and says what to sign', async () => {
  const shop = await makeShop();
  shop.repo.commit({ [FILE]: version() });
  const owner = new Owner(shop.repo);
  expect(await owner.relay('init', '--signer', `${owner.key}.pub`)).toContain('relay approve --policy');
  expect(readFileSync(join(owner.home, 'relay.yaml'), 'utf8')).toContain(`file: ${FILE}`);
  expect(await owner.needs()).toMatchObject([{ code: 'policy_unsigned' }]);
});

test.each([
  [{}, stringify({ policy: { test: 'true', allow_hosts: ['example.com'] } }), `${FILE}:3: policy.allow_hosts stays in`],
  [{}, stringify({ policy: { test: 'true' }, worker: 'claude' }), 'worker is not a known key'],
  [{}, stringify({ policy: { test: 'true' }, sandbox: { mounts: ['/'] } }), 'sandbox is not a known key'],
  [{ proof: 'none' }, version(), `policy.proof belongs in ${FILE}`],
])('what belongs in the other file is refused: %#', (own, team, message) => {
  const home = stringify({ repo: '/srv/shop', worker: 'claude', reviewer: 'none', policy: { file: FILE, ...own } });
  expect(() => parseConfig(Buffer.from(home), 'relay.yaml', Buffer.from(team))).toThrow(message);
});
