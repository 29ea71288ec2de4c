import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandAgent, makeOwner } from '../support/owner.js';
import { makeRepo } from '../support/repo.js';
import { SHELL_POLICY, SHELL_PROJECT, shellTest } from '../support/shell-project.js';

const PASSWORD = 'made@up-password';
const sandbox = { env: { DB_PASSWORD: PASSWORD } };

test('a `sandbox.env` secret that the policy holds is in no evidence, and the attempt resumes, verifies and replays', async () => {
  const policy = {
    ...SHELL_POLICY,
    setup: `echo "setup db://${encodeURIComponent(PASSWORD)}" | grep %40 && ${SHELL_POLICY.setup}`,
    test: `test "$DB_PASSWORD" = ${PASSWORD} && echo "using $DB_PASSWORD" && ${SHELL_POLICY.test}`,
    known_failing: [`needs-${PASSWORD}`],
    services: [{ name: 'db', run: `echo ${PASSWORD} >/tmp/db; sleep 600`, ready: 'grep -qx "$DB_PASSWORD" /tmp/db' }],
  };
  const worker = commandAgent('cp vendor/plus.sh src/add.sh; echo "check new 1 = 1" >"test/$DB_PASSWORD.sh"');
  const repo = makeRepo({ ...SHELL_PROJECT, 'test/broken.sh': shellTest('needs-$DB_PASSWORD', '1 = 2') });
  const owner = await makeOwner({ policy, sandbox, worker }, repo);
  await owner.approve();
  expect((await owner.killedAt('after 1 attempt_started', 'daemon', '--until-idle')).signal).toBe('SIGKILL');
  await owner.runUntilIdle();
  expect(await owner.status()).toMatchObject({ state: 'passed', attempts: 1 });
  await owner.relay('merge', 'fix-add');
  await owner.relay('promote');

  const stored = ['evidence', 'records']
    .flatMap((folder) => readdirSync(join(owner.home, folder), { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'))
    .join('');
  expect(stored).toMatch(/setup db:\/\/\[redacted\]\n/);
  expect(stored).toContain('using [redacted]');
  expect(stored).not.toMatch(/made(@|%40)up-password/);

  await owner.relay('verify');
  expect(JSON.parse(await owner.relay('replay', 'fix-add/1', '--json')).result).toBe('same');
  const file = join(owner.dir, 'attempt.tar');
  await owner.relay('export', 'fix-add/1', '-o', file);
  expect((await owner.try('replay', file)).stderr).toContain('--env DB_PASSWORD=');
  const replayed = await owner.relay('replay', file, '--env', `DB_PASSWORD=${PASSWORD}`, '--json');
  expect(JSON.parse(replayed).result).toBe('same');
});

test('a secret that is also part of a path in the policy, or of the id, stops the launch and says so', async () => {
  const owner = await makeOwner({ policy: { test: 'true', locked: ['postgres/**'] } });
  const reasonWith = async (DB_PASSWORD: string): Promise<string> => {
    owner.configure({ policy: { test: 'true', locked: ['postgres/**'] }, sandbox: { env: { DB_PASSWORD } } });
    await owner.try('daemon', '--until-idle');
    const { attempts, reason } = await owner.status('database-pool');
    expect(attempts).toBe(0);
    return reason;
  };
  await owner.approve({ id: 'database-pool' });
  expect(await reasonWith('postgres')).toMatch(/policy\.locked holds a secret.*another value/);
  expect(await reasonWith('database')).toMatch(/spec's id holds a secret.*another value/);
});
