import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { makeOwner } from '../support/owner.js';
import { scriptedAgent } from '../support/scripted.js';
import { tempDir } from '../support/temp.js';
import { inStore, startDaemon, until } from '../support/watch.js';

test('blocked, failed and passed reach a webhook and a command: retried, as text, and not again after a restart', async () => {
  const dir = tempDir();
  const accepted = [];
  let refused = 0;
  const server = createServer(async (request, response) => {
    const body = await json(request);
    if (refused++ === 0) response.statusCode = 503;
    else accepted.push(body);
    response.end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close());

  const question = `<!channel> $(touch ${dir}/ran) which way?`;
  const worker = scriptedAgent(({ env, sh, data }) => {
    if (env.RELAY_SPEC === 'asks') return { status: 'blocked', question: data };
    sh("sed -i 's/a - b/a + b/' src/add.js");
  }, question);
  const notify = {
    webhook: `http://127.0.0.1:${server.address().port}/hook`,
    command: `echo "$RELAY_ABOUT $RELAY_EVENT $RELAY_MESSAGE" >>${dir}/told`,
  };
  const owner = await makeOwner({ worker, notify, limits: { attempts: 1 } });
  await owner.approve({ id: 'asks' });
  await owner.approve({ id: 'passes' });
  await owner.approve({
    id: 'fails',
    checks: [{ run: 'echo HIDDEN-COMMAND', stdout: 'HIDDEN-OUTPUT\n', hidden: true }],
  });
  const daemon = startDaemon(owner);
  await until(
    () => accepted.length === 3 && inStore(owner, (store) => store.outbox.due(Number.MAX_SAFE_INTEGER).length === 0),
  );
  daemon.process.kill('SIGKILL');
  await daemon.process;
  await owner.runUntilIdle();

  expect(accepted.map(({ about, event }) => `${about} ${event}`).sort()).toEqual([
    'asks blocked',
    'fails failed',
    'passes passed',
  ]);
  expect(accepted.find(({ about }) => about === 'asks').text).toContain('&lt;!channel&gt;');
  expect(JSON.stringify(accepted)).not.toContain('HIDDEN');
  const told = readFileSync(join(dir, 'told'), 'utf8');
  expect(told.trim().split('\n')).toHaveLength(3);
  expect(told).toContain(question);
  expect(existsSync(join(dir, 'ran'))).toBe(false);
});

test('specs that cannot launch are told of once', async () => {
  const notices = join(tempDir(), 'notices');
  const owner = await makeOwner({ notify: { command: `cat >>${notices}` } });
  for (const id of ['a', 'b']) await owner.approve({ id });
  owner.repo.git('branch', '-m', 'trunk');
  for (const _ of [1, 2]) expect((await owner.try('daemon', '--until-idle')).exitCode).toBe(3);
  expect(readFileSync(notices, 'utf8').trim().split('\n')).toEqual([expect.stringMatching(/"blocked".*main: trunk/)]);
});

test('a notice that a crash cut short is sent by the next daemon, with the same id', async () => {
  const notices = join(tempDir(), 'notices');
  // The first sending kills the daemon that started it.
  const command = `cat >>${notices}; [ "$(wc -l <${notices})" -gt 1 ] || kill -KILL $PPID`;
  const owner = await makeOwner({ notify: { command } });
  await owner.approve();
  expect((await owner.try('daemon', '--until-idle')).signal).toBe('SIGKILL');
  await owner.runUntilIdle();
  const [first, ...later] = readFileSync(notices, 'utf8').trim().split('\n');
  expect(later).toEqual([first]);
});
