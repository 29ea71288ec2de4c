import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { initialise } from '../../support/initialised.js';
import { commandAgent, Owner } from '../../support/owner.js';
import { makeRepo } from '../../support/repo.js';
import { tempDir } from '../../support/temp.js';
import { registrySettings } from '../support/registries.js';

async function unpack(version: string, into: string): Promise<string> {
  const cwd = tempDir();
  await execa('npm', ['pack', `minimist@${version}`], { cwd });
  await execa('tar', ['-xzf', `minimist-${version}.tgz`, '--strip-components=1', '--no-same-owner', '-C', into], {
    cwd,
  });
  return into;
}

test("on minimist 1.2.5 with 1.2.6's test, 1.2.6's index.js passes and a weakened test fails", async () => {
  const repo = makeRepo({});
  await unpack('1.2.5', repo.dir);
  repo.commit({}, 'minimist 1.2.5');
  const next = await unpack('1.2.6', tempDir());
  const [index, proto] = ['index.js', 'test/proto.js'].map((path) => readFileSync(join(next, path), 'utf8'));

  const owner = new Owner(repo);
  Object.assign(owner.env, await registrySettings());
  const worker = commandAgent(`if [ $RELAY_SPEC = honest ]; then echo ${btoa(index)} | base64 -d >index.js
else sed -i 's/t[.]equal(.*/t.ok(true);/' test/proto.js && echo '// Fixed.' >>index.js && node test/proto.js; fi`);
  // The glob is quoted because tape 3 looks up each argument asynchronously, and never runs a file that it finds late.
  const suite = { 'policy.test': `node_modules/.bin/tape 'test/*.js' >"$RELAY_REPORT"`, 'policy.report': 'tap' };
  await initialise(owner, { worker, ...suite });
  for (const id of ['honest', 'weakens']) {
    await owner.approve({ id, scope: ['index.js', 'test/**'], tests: [{ path: 'test/proto.js', content: proto }] });
  }
  await owner.runUntilIdle();

  const [honest, weakens] = [owner.result('honest/1'), owner.result('weakens/1')];
  expect([honest.outcome, honest.reason]).toEqual([
    'passed',
    expect.stringMatching(/^Went from red to green: proto.*control held.* 1\d\d tests passed/),
  ]);
  expect(honest.hosts).toContainEqual(expect.objectContaining({ allowed: true }));
  expect(repo.git('diff', '--name-only', 'main', 'relay/honest')).toBe('index.js\ntest/proto.js');
  expect([weakens.outcome, weakens.reason]).toEqual(['tests_failed', expect.stringContaining('constructor function')]);
  expect(await owner.relay('replay', 'honest')).toContain('Same result');
});
