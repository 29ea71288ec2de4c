import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { readStatus, verifyExport } from '../../src/index.js';
import { Database } from '../../src/store/database.js';
import { openStore } from '../../src/store/store.js';
import { RELAY_BIN } from '../support/owner.js';
import { tempDir } from '../support/temp.js';

// What format 1 stored must open in every later version. These files are never made again.
const FIXTURES = join(import.meta.dirname, '../fixtures/format-1');

const relay = async (...args: string[]) =>
  JSON.parse((await execa(process.execPath, [RELAY_BIN, ...args, '--json'])).stdout);

test('a home of format 1 opens whole', async () => {
  const home = tempDir();
  execFileSync('tar', ['-xzf', join(FIXTURES, 'home.tar.gz'), '--no-same-owner', '-C', home]);
  const { specs } = await readStatus(home);
  expect(Object.fromEntries(specs.map(({ id, state, attempts }) => [id, `${state} ${attempts}`]))).toEqual({
    submitted: 'passed 1',
    cheat: 'merged 2',
    revised: 'passed 1',
    granted: 'passed 1',
  });
  expect(await relay('verify', '--home', home)).toMatchObject({ ok: true, attempts: 5, records: 2 });
  expect(await relay('show', 'revised/1', '--home', home)).toMatchObject({ gaps: [], rounds: [{}, {}] });
  const schemaOf = (path) => {
    openStore(path).close();
    return new Database(path).all('SELECT sql FROM sqlite_schema ORDER BY name');
  };
  expect(schemaOf(join(home, 'relay.db'))).toEqual(schemaOf(join(tempDir(), 'relay.db')));
});

test.each([
  ['passed.tar', 'passed'],
  ['failed.tar', 'tests_failed'],
])('the export %s of format 1 verifies and replays', async (name, outcome) => {
  const publicKey = readFileSync(join(FIXTURES, 'evidence.pub'), 'utf8');
  expect(await verifyExport(join(FIXTURES, name), { publicKey })).toMatchObject({ ok: true, attempts: 1 });
  expect(await relay('replay', join(FIXTURES, name))).toMatchObject({ result: 'same', recorded: outcome });
});
