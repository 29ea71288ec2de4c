import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { conventionOf, subjectIn } from '../../src/delivery/convention.js';
import { auditProblems, grant, job, makeShop } from '../landing/shop.js';

test.for([
  [['Add a parser', 'Fix the lexer'], 'handle empty input.', 'Handle empty input'],
  [['add a parser.', 'fix the lexer.'], 'Handle empty input', 'handle empty input.'],
  [['feat(cli): add a flag', 'fix: mend it', 'Tidy'], 'Handle empty input.', 'fix: handle empty input'],
  [['feat: add a flag', 'fix: mend it'], 'perf(lexer): Scan once.', 'perf(lexer): scan once'],
  [['feat: add a flag', 'fix: mend it'], 'URL ports are kept.', 'fix: URL ports are kept'],
  [['Add a parser'], 'parseDate() takes leap days.', 'parseDate() takes leap days'],
  [['net/http: add a flag', 'os: mend it'], 'Handle empty input.', 'fix: handle empty input'],
  [[], `Say ${'much '.repeat(20)}`, `Say${' much'.repeat(13)}…`],
])('after %j, %j has the subject %j', ([history, sentence, subject]) => {
  expect(subjectIn(conventionOf(history), 'fix', sentence)).toBe(subject);
});

test('what lands has the real time, the configured identity, a signature, and the convention of the repository', async () => {
  const commits = { name: 'Shop Bot', email: 'bot@example.com', sign: true };
  const owner = await makeShop({ commits, concurrency: 1 });
  process.env.GIT_COMMITTER_DATE = '2020-02-02T00:00:00Z';
  for (const name of ['one', 'two']) owner.repo.commit({ [name]: '' }, `feat(shop): add ${name}`);
  delete process.env.GIT_COMMITTER_DATE;
  const specs = [
    job('pears', undefined, { goal: 'Stock @fruit/pears.' }),
    job('stock', 'echo full >src/stock', { goal: 'Stock is no longer empty for @keeper. It was.' }),
  ];
  await owner.approve(specs[0]);
  await grant(owner, 'launch');
  owner.drop(specs[1]);
  await owner.runUntilIdle();
  await owner.relay('merge', '--all');

  const signers = join(owner.dir, 'signers');
  writeFileSync(signers, `bot@example.com ${readFileSync(join(owner.home, 'commit.key.pub'), 'utf8')}`);
  const format = '--format=%G? %an <%ae> %cn: %s [%(trailers:separator=%x2C )]';
  const log = owner.repo.git(
    '-c',
    `gpg.ssh.allowedSignersFile=${signers}`,
    'log',
    '--since=1 hour ago',
    format,
    'ready-for-main',
  );
  expect(log.replace('\u2060', '_').split('\n')).toEqual([
    'G Shop Bot <bot@example.com> Shop Bot: fix: stock is no longer empty for @_keeper [Relay-Spec: stock, Relay-Agent: command]',
    'G Shop Bot <bot@example.com> Shop Bot: feat: stock @fruit/pears [Relay-Spec: pears, Relay-Agent: command]',
  ]);
  expect(await owner.relay('replay', 'stock')).toContain('Same result');
  expect(await auditProblems(owner)).toEqual([]);
});
