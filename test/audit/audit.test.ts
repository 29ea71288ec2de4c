import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { listFolder } from '../../src/evidence/hashes.js';
import { readStatus } from '../../src/index.js';
import { makeAuditedHome, SECRET } from '../support/audited-home.js';
import { tempDir } from '../support/temp.js';
import { envelopes } from './parts/envelopes.js';
import { exportFiles } from './parts/exports.js';
import { forgeries } from './parts/forgeries.js';
import { damage } from './parts/verify.js';

// One real home takes a while to make, so all parts share it.
let made: Awaited<ReturnType<typeof makeAuditedHome>>;

beforeAll(async () => {
  made = await makeAuditedHome(tempDir());
});

describe('verify', () => damage(() => made));
describe('verify, against the holder of the evidence key', () => forgeries(() => made));
describe('an export', () => exportFiles(() => made));
describe('envelopes', () => envelopes(() => made));

test('a known secret is masked before it is hashed, and sandbox.env is recorded by name', () => {
  const evidence = join(made.home, 'evidence');
  const read = (path: string) => readFileSync(join(evidence, path), 'latin1');
  expect(read('cheat/1/round-1/transcript.log')).toContain('my token is [redacted]');
  expect(JSON.parse(read('cheat/1/launch.json')).sandbox.env).toEqual(['SHOP_TOKEN']);
  expect(listFolder(evidence).files.filter((path) => read(path).includes(SECRET))).toEqual([]);
});

test('show tells the story of an attempt, and finds it by its commit', async () => {
  expect(await made.relay('show', 'cheat/1')).toMatch(
    /tests_failed.*by owner@example\.com.*bwrap, as UID.*src\/add\.js \(changed\).*Restored +test\/add\.test\.js.*failed: adds/s,
  );
  expect(await made.relay('show', 'revised')).toMatch(/Round 1.*blocker F1.*Round 2.*F1 resolved.*Cost/s);
  expect(await made.relay('show', 'granted')).toContain('under the grant small');
  const { commit } = (await readStatus(made.home)).specs.find(({ id }) => id === 'revised');
  for (const name of [commit.slice(0, 9), 'relay/revised']) {
    expect(JSON.parse(await made.relay('show', name, '--json'))).toMatchObject({ spec: 'revised', attempt: 1 });
  }
});

test('damaged evidence is neither replayed nor exported', async () => {
  const [log, aside] = [join(made.home, 'evidence/cheat/2/round-1/transcript.log'), join(tempDir(), 'log')];
  cpSync(log, aside);
  writeFileSync(log, 'Edited.');
  const out = tempDir();
  for (const args of [['replay'], ['export', '-o', join(out, 'a.tar')]]) {
    const refusal = { exitCode: 1, stderr: expect.stringContaining('transcript.log has changed') };
    await expect(made.relay(...args, 'cheat/2')).rejects.toMatchObject(refusal);
  }
  expect(readdirSync(out)).toEqual([]);
  rmSync(log);
  cpSync(aside, log);
});
