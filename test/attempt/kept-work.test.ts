import { expect, test } from 'vitest';
import { commandAgent, makeOwner } from '../support/owner.js';
import { FIX_ADD } from '../support/repo.js';
import { PASSING_REVIEWER, scriptedAgent } from '../support/scripted.js';

async function ran(config: object) {
  const owner = await makeOwner(config);
  await owner.approve();
  await owner.runUntilIdle();
  return owner;
}

test("work that passed the tests outlasts the cap on a reviewer's deaths", async () => {
  const owner = await ran({ reviewer: commandAgent('kill -KILL $$'), limits: { interruptions: 0, review_retries: 0 } });
  expect(owner.result().outcome).toBe('interrupted');
  owner.configure({ reviewer: PASSING_REVIEWER, worker: commandAgent('exit 1') });
  await owner.relay('retry', 'fix-add');
  await owner.runUntilIdle();
  expect(owner.result('fix-add/2').outcome).toBe('passed');
});

test("a reviewer's malformed answers cost no second worker", async () => {
  const reviewer = scriptedAgent(({ attempt, verdict }) => (attempt === 1 ? 'LGTM' : verdict()));
  const owner = await ran({ reviewer, worker: commandAgent(`[ $RELAY_ATTEMPT = 1 ] && ${FIX_ADD}`) });
  expect([owner.result().outcome, owner.result('fix-add/2').outcome]).toEqual(['review_failed', 'passed']);
});

test('a question in a revision, even a malformed one, keeps the candidate and its findings', async () => {
  const worker = scriptedAgent(({ attempt, round, sh, data }) => {
    if (round === 2) return { status: 'blocked', question: 'Which?', dispositions: null };
    sh(attempt === 1 ? data : "echo '// Answered.' >>src/add.js");
  }, FIX_ADD);
  const reviewer = scriptedAgent(({ attempt, verdict }) =>
    verdict(attempt === 1 ? { blockers: ['F1'] } : { prior: { F1: true } }),
  );
  const owner = await ran({ worker, reviewer });
  expect((await owner.status()).reason).toContain('The worker asks: Which?');
  await owner.relay('answer', 'fix-add', 'That one.');
  await owner.runUntilIdle();
  expect(owner.repo.git('show', 'relay/fix-add:src/add.js')).toMatch(/a \+ b.*Answered/s);
  expect(owner.result('fix-add/2').rounds[0].review).toMatchObject({ verdict: 'pass', earlier: [{ id: 'F1' }] });
  await owner.relay('verify');
});
