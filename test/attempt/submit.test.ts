import { expect, test } from 'vitest';
import { commandAgent, makeOwner } from '../support/owner.js';
import { PASSING_REVIEWER } from '../support/scripted.js';

const FIXED = { 'src/add.js': 'exports.add = (a, b) => a + b;\n' };

async function withWork(files, config = {}) {
  const owner = await makeOwner({ worker: commandAgent('exit 1'), reviewer: PASSING_REVIEWER, ...config });
  owner.repo.git('switch', '-qc', 'mine');
  owner.repo.commit(files);
  await owner.approve();
  return owner;
}

test('submitted work is graded and reviewed, and recorded as built without isolation', async () => {
  const owner = await withWork(FIXED);
  await owner.relay('submit', 'fix-add', '--commit', 'mine', '--author-vendor', 'openai', '--author-model', 'gpt-5.5');
  expect(owner.result()).toMatchObject({ outcome: 'passed', isolation: 'none', reviewed: true });
  expect(JSON.parse(owner.evidence('fix-add/1/launch.json')).seed.author).toMatchObject({
    vendor: 'openai',
    model: 'gpt-5.5',
  });
  expect(owner.repo.git('diff', 'mine', 'relay/fix-add')).toBe('');
  await owner.relay('verify');
});

test.each([
  ['scope', { ...FIXED, 'elsewhere.txt': 'x' }],
  ['tests_failed', { 'test/add.test.js': "require('node:test')('adds', () => {});\n" }],
])('submitted work meets the same gates, and no worker follows: %s', async (outcome, files) => {
  const owner = await withWork(files);
  expect((await owner.try('submit', 'fix-add', '--commit', 'mine')).exitCode).toBe(1);
  expect(owner.result().outcome).toBe(outcome);
  expect(await owner.status()).toMatchObject({ state: 'failed', attempts: 1 });
});

test("provenance that shows only the reviewer's own vendor is refused, as is a spec with no approval", async () => {
  const owner = await withWork(FIXED, {
    reviewer: { agent: 'claude', bin: '/nonexistent/claude', base_url: 'http://127.0.0.1:9' },
  });
  expect(await owner.try('submit', 'fix-add', '--commit', 'mine', '--author-vendor', 'Anthropic')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('--author-model'),
  });
  owner.drop({ id: 'unsigned' });
  expect(await owner.try('submit', 'unsigned', '--commit', 'mine')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('may not run'),
  });
  expect((await owner.status()).attempts).toBe(0);
});
