import { expect, test } from 'vitest';
import { commandAgent, makeOwner } from '../../support/owner.js';
import { makeRepo } from '../../support/repo.js';
import { processesWith } from '../../support/watch.js';
import { exported } from '../support/environment.js';

test('PostgreSQL is up for the worker and for the tests, each on a loopback and data of its own', async () => {
  const prefix = exported('RELAY_TEST_POSTGRES', 'postgres');
  const psql = `${prefix}/bin/psql -h 127.0.0.1 -d postgres -qAt -v ON_ERROR_STOP=1`;
  const repo = makeRepo({
    'src/sum.sql': 'SELECT 2 - 2;\n',
    'test/run.sh': `echo 1..1; [ "$(${psql} -c 'CREATE TABLE mine ()' -f src/sum.sql)" = 4 ] && echo ok 1 sums || { echo not ok 1 sums; exit 1; }`,
  });
  const run = `${prefix}/bin/initdb --no-sync /tmp/relay-pg-data && ${prefix}/bin/postgres -D /tmp/relay-pg-data -k /tmp`;
  const services = [{ name: 'postgres', run, ready: `${prefix}/bin/pg_isready -h 127.0.0.1` }];
  const policy = { test: 'sh test/run.sh >"$RELAY_REPORT"', report: 'tap', tests: ['test/**'], services };
  const worker = commandAgent(
    `${psql} -c 'CREATE TABLE mine ()' -c 'SELECT version()' && echo 'SELECT 2 + 2;' >src/sum.sql`,
  );
  const owner = await makeOwner({ policy, worker, sandbox: { mounts: [prefix] }, limits: { attempts: 1 } }, repo);
  await owner.approve();
  await owner.runUntilIdle();
  expect(owner.result()).toMatchObject({ outcome: 'passed', reason: expect.stringContaining('1 test passed') });
  expect(owner.evidence('fix-add/1/round-1/transcript.log')).toContain('PostgreSQL');
  expect(processesWith('/tmp/relay-pg-data')).toEqual([]);
});
