import { expect, test } from 'vitest';
import { commandAgent, makeOwner, NODE_POLICY } from '../support/owner.js';
import { WEAKEN_TEST } from '../support/repo.js';
import { scriptedAgent } from '../support/scripted.js';
import { journalOf } from '../support/watch.js';

test('a retry is told what failed, with the failing output', async () => {
  const run = `sed -i 's/31337/a + b/; s/a - b/31337/' src/add.js`;
  const owner = await makeOwner({ worker: commandAgent(run) });
  await owner.approve();
  await owner.runUntilIdle();
  expect(owner.evidence('fix-add/1/round-1/prompt.md')).toMatch(/add\(2, 2\) is 4.*"status": "blocked"/s);
  expect(owner.evidence('fix-add/2/round-1/prompt.md')).toMatch(/already holds work.*adds.*31337/s);
  expect(owner.repo.git('diff', '--name-only', 'main', 'relay/fix-add')).toBe('src/add.js');
});

test('the same failing tests twice stop early; retry and a newly approved edit each open a new budget', async () => {
  const owner = await makeOwner({
    worker: commandAgent(`${WEAKEN_TEST}; echo "// $RELAY_ATTEMPT" >>src/add.js`),
    limits: { attempts: 5 },
  });
  await owner.approve();
  await owner.runUntilIdle();
  expect(await owner.status()).toMatchObject({
    state: 'failed',
    attempts: 2,
    reason: expect.stringMatching(/adds.*same failure.*1 \(tests_failed\), 2/),
  });
  await owner.relay('retry', 'fix-add');
  await owner.runUntilIdle();
  expect(await owner.status()).toMatchObject({ state: 'failed', attempts: 4 });
  await owner.approve({ context: 'Try harder.' });
  await owner.runUntilIdle();
  expect(await owner.status()).toMatchObject({ state: 'failed', attempts: 6 });
});

test('attempts are capped, however they fail', async () => {
  const run = 'case $RELAY_ATTEMPT in 1) exit 3 ;; 2) : ;; *) echo x >outside ;; esac';
  const owner = await makeOwner({ worker: commandAgent(run) });
  await owner.approve();
  await owner.runUntilIdle();
  expect([1, 2, 3].map((n) => owner.result(`fix-add/${n}`).outcome)).toEqual(['worker_error', 'no_change', 'scope']);
  expect(await owner.status()).toMatchObject({
    state: 'failed',
    attempts: 3,
    reason: expect.stringContaining('No attempts are left'),
  });
  await owner.relay('verify');
});

test('faults of the machine have their own cap, with backoff, and use up no attempt', async () => {
  const owner = await makeOwner({
    policy: { ...NODE_POLICY, setup: 'echo REGISTRY-DOWN; exit 1' },
    limits: { attempts: 1, infra_retries: 2 },
  });
  await owner.approve();
  await owner.runUntilIdle();
  const waits = journalOf(owner)
    .filter(({ type }) => type === 'suspended')
    .map(({ at, data }) => Date.parse(data.until) - Date.parse(at));
  expect(waits).toHaveLength(2);
  expect(waits[1]).toBeGreaterThan(waits[0]);
  expect(owner.result().outcome).toBe('infra_error');
  expect(await owner.status()).toMatchObject({
    state: 'blocked',
    attempts: 1,
    reason: expect.stringContaining('REGISTRY-DOWN'),
  });
  await owner.relay('verify');
});

test('a blocked worker parks the spec until the owner answers, and the answer is evidence', async () => {
  const worker = scriptedAgent(({ prompt, sh }) => {
    if (!prompt.includes('Use plus.')) return { status: 'blocked', question: 'Which operator?' };
    sh("sed -i 's/a - b/a + b/' src/add.js");
  });
  const owner = await makeOwner({ worker, limits: { attempts: 1 } });
  await owner.approve();
  await owner.runUntilIdle();
  await owner.runUntilIdle();
  expect(await owner.status()).toMatchObject({
    state: 'blocked',
    attempts: 1,
    reason: expect.stringContaining('Which operator?'),
  });
  await owner.relay('answer', 'fix-add', 'Use plus.');
  await owner.runUntilIdle();
  expect((await owner.status()).state).toBe('passed');
  expect(JSON.parse(owner.evidence('fix-add/2/launch.json')).answers).toMatchObject([
    { question: 'Which operator?', answer: 'Use plus.' },
  ]);
});

test('one deadline covers the whole attempt, its review too', async () => {
  const owner = await makeOwner({ reviewer: commandAgent('sleep 3600'), limits: { attempts: 1, timeout: '5s' } });
  await owner.approve();
  await owner.runUntilIdle();
  expect(owner.result().outcome).toBe('timeout');
  expect(owner.repo.git('branch', '--list', 'relay/*')).toBe('');
  await owner.relay('verify');
});
