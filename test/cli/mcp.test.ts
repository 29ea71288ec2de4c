import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { DRAFTING, draftTests, HIDDEN_WORD } from '../intake/drafting.js';
import { grant, job, makeShop } from '../landing/shop.js';
import { RELAY_BIN } from '../support/owner.js';
import { writeFiles } from '../support/temp.js';

/** Speaks JSON-RPC to `relay mcp`. test/services/agents/mcp.test.ts has a real client. */
async function connect(owner) {
  const server = execa(process.execPath, [RELAY_BIN, 'mcp'], {
    cwd: owner.repo.dir,
    env: owner.env,
    extendEnv: false,
    reject: false,
  });
  onTestFinished(() => void server.kill('SIGKILL'));
  const [lines, heard] = [createInterface(server.stdout)[Symbol.asyncIterator](), []];
  const ask = async (method: string, params: object) => {
    server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: heard.length, method, params })}\n`);
    heard.push((await lines.next()).value);
    return JSON.parse(heard.at(-1)).result;
  };
  await ask('initialize', {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'test', version: '1' },
  });
  const call = async (name: string, given = {}) => {
    const { content, isError } = await ask('tools/call', { name, arguments: given });
    return isError ? { error: content[0].text } : name === 'diff' ? content[0].text : JSON.parse(content[0].text);
  };
  return { server, heard, ask, call };
}

test("an agent drafts, waits, reads and asks for a review, and nothing runs without the owner's word", async () => {
  const owner = await makeShop();
  const { server, ask, call } = await connect(owner);
  const { tools } = await ask('tools/list', {});
  expect(tools.map(({ name }) => name).join(' ')).toBe('check_spec draft_spec status needs wait result diff review');

  expect((await call('check_spec', job('a', '', { scope: ['src'] }))).error).toContain('src is a folder');
  expect((await call('draft_spec', job('../a'))).error).toContain('id');
  await call('draft_spec', job('a', 'false'));
  expect(await call('draft_spec', job('a'))).toMatchObject({
    state: 'unapproved',
    risk: 'default',
    owner_runs: 'relay approve a',
  });
  await owner.runUntilIdle();
  expect(await call('wait', { id: 'a' })).toMatchObject({ at_rest: true, spec: { state: 'unapproved', attempts: 0 } });

  await owner.relay('approve', 'a', '--key', owner.key);
  expect((await call('draft_spec', job('a', 'echo other >src/a'))).error).toContain('is taken');
  expect(await call('wait', { id: 'a', seconds: 1 })).toMatchObject({ at_rest: false, daemon: { running: false } });
  const [waited] = await Promise.all([call('wait', { id: 'a', seconds: 200 }), owner.runUntilIdle()]);
  expect(waited).toMatchObject({ at_rest: true, spec: { state: 'passed' } });
  expect(await call('result', { id: 'a' })).toMatchObject({
    outcome: 'passed',
    rounds: [{ review: { verdict: 'pass' } }],
  });
  expect(await call('diff', { id: 'a' })).toContain('+++ b/src/a');

  writeFiles(owner.repo.dir, { 'src/stock': 'full\n' });
  expect(await call('review', { goal: 'Fill it.' })).toMatchObject({ verdict: 'pass' });
  server.stdin.end();
  expect((await server).exitCode).toBe(0);
});

test('nothing that is hidden reaches the agent, and it replaces no file of the owner', async () => {
  const owner = await makeShop({ ...DRAFTING, limits: { attempts: 1 } });
  await grant(owner, 'launch');
  const [, hidden] = draftTests('failed');
  await owner.approve(job('failed', 'echo wrong >src/failed', { tests: [hidden] }));
  const unsigned = owner.drop(job('unsigned', '', { tests: [hidden] }));
  writeFileSync(join(owner.home, 'inbox/broken.yaml'), `id: broken\n${HIDDEN_WORD}: 1\n`);
  await owner.runUntilIdle();
  expect(
    (await owner.needs()).filter(({ detail }) => detail.includes(HIDDEN_WORD)),
    'the owner is told',
  ).toHaveLength(3);

  const { heard, call } = await connect(owner);
  const before = readFileSync(unsigned, 'utf8');
  expect([(await call('status')).specs.length, (await call('needs')).needs.length]).toEqual([3, 3]);
  expect((await call('result', { id: 'failed' })).outcome).toBe('tests_failed');
  expect(await call('diff', { id: 'failed' })).toContain('+wrong');
  for (const id of ['failed', 'unsigned', 'broken']) {
    await call('wait', { id });
    expect((await call('draft_spec', job(id))).error).toContain('is taken');
  }
  expect([heard.join().includes(HIDDEN_WORD), readFileSync(unsigned, 'utf8')]).toEqual([false, before]);
});
