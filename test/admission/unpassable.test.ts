import { appendFileSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { launch } from '../../src/attempt/launch.js';
import { signStatement } from '../../src/cli/owner/sign.js';
import { openHome } from '../../src/config/home.js';
import { Reader } from '../../src/config/typed/reader.js';
import { refreshInbox } from '../../src/daemon/inbox.js';
import { withRuntime } from '../../src/jobs/runtime.js';
import { sha256 } from '../../src/model/digest.js';
import { makeOwner, NODE_POLICY, type Owner } from '../support/owner.js';

const LOCKING = { ...NODE_POLICY, locked: ['**/package.json', 'src/add.js'] };

/** As an earlier release would have, which signed what `relay approve` now refuses. */
async function sign(owner: Owner, file: string, spec: string): Promise<void> {
  const claims = { spec, sha256: sha256(readFileSync(file)), risk: 'high' };
  const { signed } = await signStatement(openHome(owner.home), 'approval', claims, { key: owner.key, expires: '1h' });
  writeFileSync(`${file}.approval`, signed);
}

test('`check` and admission refuse a spec that cannot pass, until the policy lets it', async () => {
  const owner = await makeOwner({ policy: LOCKING });
  const specs = {
    folder: [{ scope: ['src'] }, 'src is a folder'],
    choice: [{ scope: ['{docs,src}', 'test/**'] }, 'src is a folder'],
    locked: [{ scope: ['package.json', 'src/add.js'] }, 'only locked files'],
    elsewhere: [{ scope: ['package.json'], may_change: ['yarn.lock'] }, 'only locked files'],
  };
  for (const [id, [fields, cause]] of Object.entries(specs)) {
    const file = owner.drop({ id, ...fields });
    expect(await owner.try('check', file)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(cause) });
    await sign(owner, file, id);
  }
  await owner.approve({ id: 'unlocked', scope: ['src/add.js'], may_change: ['src/*.js'] });

  await owner.runUntilIdle();
  const listed = JSON.parse(await owner.relay('status', '--json')).specs;
  expect(Object.fromEntries(listed.map((spec) => [spec.id, spec]))).toMatchObject({
    unlocked: { state: 'passed' },
    ...Object.fromEntries(
      Object.entries(specs).map(([id, [, cause]]) => [
        id,
        { state: 'invalid', attempts: 0, reason: expect.stringContaining(cause) },
      ]),
    ),
  });

  owner.configure();
  expect((await owner.status('locked')).state).toBe('queued');
});

test('`stdout: 5` matches a line that holds 5, and nothing else', async () => {
  const owner = await makeOwner({ limits: { attempts: 1 } });
  const sum = 'node -p "require(\'./src/add\').add(2, 3)"';
  const unended = { run: 'printf 5', stdout: 5 };
  await owner.approve({ checks: [{ run: sum, stdout: 5 }, unended] });
  const wrong = [
    { run: 'echo 5', stdout: 5, exact: true },
    { run: 'echo 5; echo', stdout: 5 },
    { run: 'printf 5', stdout: '5\n' },
    { run: 'echo', stdout: '' },
  ];
  await owner.approve({ id: 'wrong', checks: wrong });
  await owner.runUntilIdle();
  expect((await owner.status()).state).toBe('passed');
  expect(owner.result('wrong/1').reason.match(/did not print what the owner expects/g)).toHaveLength(wrong.length);
  await owner.relay('verify');
  expect(JSON.parse(owner.evidence('fix-add/1/launch.json')).spec_rules).toBe(2);
});

test('an ambiguous spec is not launched, but an attempt that is open on one is delivered, merged and verified', async () => {
  const owner = await makeOwner();
  const file = owner.drop();
  appendFileSync(file, 'context: Make the button #fff\n');
  await sign(owner, file, 'fix-add');
  expect(await owner.status()).toMatchObject({ state: 'invalid', reason: expect.stringContaining('stops at "#fff"') });

  // As the earlier release did, this process launches it with no eye for ambiguity.
  const blind = vi.spyOn(Reader.prototype, 'ambiguity', 'get').mockReturnValue(undefined);
  await withRuntime(openHome(owner.home), async (runtime) => {
    await refreshInbox(runtime);
    expect(await launch(runtime, runtime.store.spec('fix-add'))).toBe(true);
  });
  blind.mockRestore();

  utimesSync(file, 0, 0);
  await owner.runUntilIdle();
  expect(await owner.status()).toMatchObject({ state: 'passed', attempts: 1 });
  await owner.relay('merge', 'fix-add');
  await owner.relay('verify');
});
