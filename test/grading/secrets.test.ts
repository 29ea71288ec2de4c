import { generateKeyPairSync } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { importOwnerCommit } from '../../src/git/base.js';
import { changesBetween } from '../../src/git/diff.js';
import { openRepository } from '../../src/git/repository.js';
import { addedSecrets, findSecrets } from '../../src/grading/secrets.js';
import { makeRepo } from '../support/repo.js';
import { tempDir } from '../support/temp.js';

/** Made up, and put together here so that this file holds nothing that looks like a token. */
const token = (last = 'x') => ['ghp', `wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINU${last}`].join('_');
const database = (host: string) => ['postgres://shop', `Zq8rT2vLw9@${host}:5432/shop`].join(':');
const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
const KEY = String(privateKey.export({ type: 'pkcs1', format: 'pem' }));

test.for([
  ['a token', `\nconst token = '${token()}';`, 2, 'github'],
  ['a private key', KEY, 1, 'privatekey'],
  ["a database's password", `url = "${database('db.shop.internal')}"`, 1, 'database-connection-string'],
  ['a token among binary data', `\0\u00ff ${token()} \0`, 1, 'github'],
  [
    'a key that lies across two pieces of a large file',
    `${'\n'.repeat(2 ** 18 - 100)}${KEY}`,
    2 ** 18 - 99,
    'privatekey',
  ],
] as const)('finds %s', async ([, text, line, kind]) => {
  expect(await findSecrets('a', text)).toEqual([{ path: 'a', line, kind }]);
});

test("lets the address of a test's own server through", async () => {
  expect(await findSecrets('a', `url = "${database('127.0.0.1')}"`)).toEqual([]);
});

test('blames a candidate only for the secrets that it adds', async () => {
  const repo = makeRepo({ 'old.js': `a('${token()}');\n`, 'kept.js': `b('${token('y')}');\n` });
  repo.git('mv', 'old.js', 'moved.js');
  repo.commit({ 'kept.js': `// More.\nb('${token('y')}');\nc('${token('z')}');\n` });
  const repository = await openRepository({ repo: repo.dir, mirror: join(tempDir(), 'mirror.git') });
  const [base, tip] = [await importOwnerCommit(repository, 'main~'), await importOwnerCommit(repository, 'main')];
  const findings = await addedSecrets(repository, await changesBetween(repository, base, tip));
  expect(findings).toEqual([{ path: 'kept.js', line: 3, kind: 'github' }]);
});
