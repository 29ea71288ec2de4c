import { generateKeyPairSync } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findSecrets } from '../../src/evidence/secret-scanner.js';
import { importOwnerCommit } from '../../src/git/base.js';
import { changesBetween } from '../../src/git/diff.js';
import { openRepository } from '../../src/git/repository.js';
import { addedSecrets } from '../../src/grading/secrets.js';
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

const address = (scheme: string, login: string, host: string) => `${scheme}://${login}@${host}`;

test.for([
  database('127.0.0.1'),
  database('db'),
  database('host.docker.internal'),
  address('postgres', 'postgres:postgres', 'db'),
  address('postgresql', 'shop:shop', 'db.shop.internal:5432/shop'),
  address('mysql', 'root:changeme', 'db.shop.internal/shop'),
  address('mongodb', 'shop:Zq8rT2vLw9', 'mongo_1:27017/shop'),
  address('https', 'shop:Zq8rT2vLw9', 'api.shop.test/'),
])('lets %s through', async (url) => {
  expect(await findSecrets('a', `    environment:\n      - URL=${url}\n      - B=1\nurl = "${url}"`)).toEqual([]);
});

test.for([
  address('postgres', 'postgres:Zq8rT2vLw9', 'db.shop.internal'),
  address('postgres', 'shop:Zq8rT2vLw9', '10.1.2.3/shop'),
  address('postgres', 'shop:Zq8rT2@vLw9', 'db.shop.internal/shop'),
  address('postgres', 'shop:Zq8rT2vLw9', 'localhost.shop.io/shop'),
])('still finds %s', async (url) => {
  expect(await findSecrets('a', `url = "${url}"`)).toHaveLength(1);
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
