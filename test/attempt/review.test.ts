import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { commandAgent, makeOwner } from '../support/owner.js';
import { PASSING_REVIEWER, scriptedAgent, verdict } from '../support/scripted.js';

const ONE_ATTEMPT = { attempts: 1 };
const reviser = (action, edits = true) =>
  scriptedAgent(
    ({ round, sh, data, prompt }) => {
      if (round === 1 || data.edits) sh(`sed -i 's/a - b/a + b/' src/add.js; echo '// round ${round}' >>src/add.js`);
      const dispositions =
        data.action && prompt.includes('fault F1') ? [{ finding: 'F1', action: data.action, note: 'WORKER-NOTE' }] : [];
      return { status: 'done', summary: 'WORKER-BOAST', dispositions };
    },
    { action, edits },
  );
const pleasedInRoundTwo = scriptedAgent(({ round, verdict }) =>
  verdict(round === 1 ? { blockers: ['F1'] } : { prior: { F1: true } }),
);
const neverPleased = scriptedAgent(({ prompt, verdict }) => {
  if (prompt.includes('## Waived by the owner') || prompt.includes('F1 is fine'))
    return verdict(prompt.includes('## Earlier') ? { prior: { F1: true } } : {});
  return verdict(prompt.includes('## Earlier') ? { prior: { F1: false } } : { blockers: ['F1'] });
});

async function ran(config, spec = {}) {
  const owner = await makeOwner(config);
  await owner.approve(spec);
  await owner.runUntilIdle();
  return owner;
}

test('the reviewer gets the spec, the diff, the results and the candidate, but not what the worker says or what is hidden', async () => {
  const worker = scriptedAgent(({ sh }) => {
    sh(
      `sed -i 's/a - b/a + b/' src/add.js; echo "require('node:test')('more', () => {});" >test/more.test.js; touch ~/WORKER-WAS-HERE`,
    );
    return { status: 'done', summary: 'WORKER-BOAST' };
  });
  const reviewer = scriptedAgent(({ sh, verdict }) => {
    console.log(sh('node -p "require(\'./src/add\').add(20, 22)"; ls -A ~; git log --format=%B'));
    sh('echo REVIEWER-EDIT >>src/add.js');
    return verdict();
  });
  const checks = [{ run: 'node -p "require(\'./src/add\').add(4000, 321)" # HIDDEN', stdout: '4321\n', hidden: true }];
  const owner = await ran({ worker, reviewer }, { checks });

  const prompt = owner.evidence('fix-add/1/round-1/review/run-1/prompt.md');
  const transcript = owner.evidence('fix-add/1/round-1/review/run-1/transcript.log');
  for (const shown of ['add(2, 2) is 4', '+exports.add = (a, b) => a + b;', 'adds: ["test/more.test.js"]'])
    expect(prompt).toContain(shown);
  expect(transcript).toContain('42');
  expect(prompt + transcript).not.toMatch(/WORKER-|HIDDEN|\b4321\b/);
  expect(owner.repo.git('show', 'relay/fix-add:src/add.js')).not.toContain('REVIEWER-EDIT');

  const hash = (path) =>
    createHash('sha256')
      .update(owner.evidence(`fix-add/1/${path}`))
      .digest('hex');
  expect(owner.result().rounds[0].review.shown).toEqual({
    spec_sha256: hash('spec'),
    base: owner.repo.git('rev-parse', 'main'),
    candidate: owner.repo.git('rev-parse', 'relay/fix-add'),
    diff_sha256: hash('round-1/candidate.diff'),
  });
});

test('a review never overrules the tests: a failing candidate gets none', async () => {
  const owner = await ran({
    worker: commandAgent('echo >>src/add.js'),
    reviewer: PASSING_REVIEWER,
    limits: ONE_ATTEMPT,
  });
  expect(owner.result()).toMatchObject({ outcome: 'tests_failed', reviewed: false });
});

test('a malformed answer gets one request to correct it, and no second', async () => {
  const learns = scriptedAgent(({ prompt, verdict }) => (prompt.includes('was not accepted') ? verdict() : 'LGTM'));
  expect((await ran({ reviewer: learns })).result()).toMatchObject({
    outcome: 'passed',
    rounds: [{ review: { runs: { length: 2 } } }],
  });
  const stubborn = await ran({ reviewer: commandAgent('echo LGTM >"$RELAY_OUTPUT"'), limits: ONE_ATTEMPT });
  expect(stubborn.result()).toMatchObject({
    outcome: 'review_failed',
    rounds: [{ review: { verdict: 'invalid', runs: { length: 2 } } }],
  });
});

test('a reviewer that crashes after answering passes nothing, is retried under its own cap, and costs the worker nothing', async () => {
  const reviewer = commandAgent(`echo '${JSON.stringify(verdict())}' >"$RELAY_OUTPUT"; exit 1`);
  const owner = await ran({ reviewer, limits: { attempts: 1, review_retries: 2 } });
  expect(owner.result()).toMatchObject({
    outcome: 'infra_error',
    rounds: [{ review: { verdict: 'invalid', runs: { length: 3 } } }],
  });
  expect((await owner.status()).state).toBe('blocked');

  owner.configure({ reviewer: PASSING_REVIEWER, worker: commandAgent('exit 1'), limits: ONE_ATTEMPT });
  await owner.relay('retry', 'fix-add');
  await owner.runUntilIdle();
  expect(owner.result('fix-add/2').outcome).toBe('passed');
  await owner.relay('verify');
});

test('a diff too large for the prompt is given whole as a file, and the reviewer is told', async () => {
  const worker = commandAgent("sed -i 's/a - b/a + b/' src/add.js; seq 100000 >src/long.txt");
  const reviewer = scriptedAgent(({ prompt, sh, verdict }) =>
    verdict({ checked: [sh(`tail -n 1 ${/All of it is in (\S+)\. /.exec(prompt)[1]}`)] }),
  );
  expect((await ran({ worker, reviewer })).result().rounds[0].review.answer.checked).toEqual(['+100000\n']);
});

test('a revise is answered by one revision on top of the candidate, then fresh tests and a fresh review', async () => {
  const owner = await ran({ worker: reviser('implemented'), reviewer: pleasedInRoundTwo });
  const { rounds, outcome } = owner.result();
  expect([outcome, ...rounds.map(({ grade, review }) => `${grade.outcome} ${review.verdict}`)]).toEqual([
    'passed',
    'passed revise',
    'passed pass',
  ]);
  expect(owner.repo.git('show', 'relay/fix-add:src/add.js')).toContain('// round 1\n// round 2');
  expect(owner.repo.git('rev-list', '--count', 'main..relay/fix-add')).toBe('1');
  expect(owner.evidence('fix-add/1/round-2/review/run-1/prompt.md')).toMatch(/^(?!.*WORKER-).*fault F1/s);
  await owner.relay('verify');
});

test.each([
  ['`implemented` with no change to the code', reviser('implemented', false), 'changed no code'],
  ['a finding with no disposition', reviser(undefined), 'no disposition for F1'],
])('%s is caught by Relay', async (_name, worker, reason) => {
  const owner = await ran({ worker, reviewer: pleasedInRoundTwo, limits: ONE_ATTEMPT });
  expect(owner.result()).toMatchObject({ outcome: 'review_failed', reason: expect.stringContaining(reason) });
  await owner.relay('verify');
});

test('rounds are capped, and the same findings twice stop the spec early', async () => {
  const owner = await ran({
    worker: reviser('modified'),
    reviewer: neverPleased,
    limits: { attempts: 5, review_rounds: 2 },
  });
  expect(owner.result()).toMatchObject({ outcome: 'review_failed', rounds: { length: 2 } });
  expect(await owner.status()).toMatchObject({
    state: 'failed',
    attempts: 2,
    reason: expect.stringMatching(/src\/add.js:1.*fault F1.*same failure/),
  });
});

test('a blocker declined twice goes to the owner, whose signed waiver closes it on the record', async () => {
  const owner = await ran({ worker: reviser('declined', false), reviewer: neverPleased, limits: { review_rounds: 9 } });
  expect(owner.result().rounds).toHaveLength(3);
  expect(await owner.status()).toMatchObject({
    state: 'blocked',
    reason: expect.stringContaining('relay waive fix-add'),
  });
  await owner.relay('waive', 'fix-add', 'F1', '--key', owner.key);
  await owner.runUntilIdle();
  expect(owner.result('fix-add/2').outcome).toBe('passed');
  expect(JSON.parse(owner.evidence('fix-add/2/launch.json')).waivers).toMatchObject([{ finding: { id: 'F1' } }]);
  await owner.relay('verify');
});

test("the owner's answer is put before the reviewer", async () => {
  const owner = await ran({ worker: reviser('declined', false), reviewer: neverPleased });
  await owner.relay('answer', 'fix-add', 'F1 is fine');
  await owner.runUntilIdle();
  expect(owner.result('fix-add/2').outcome).toBe('passed');
  expect(owner.evidence('fix-add/2/round-1/review/run-1/prompt.md')).toContain('They outrank any finding');
});
