import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeOwner } from '../support/owner.js';
import { scriptedAgent } from '../support/scripted.js';
import { briefOf, greenRepo, PASSES_ANYTHING, plannerOf, program, SLICE_WORKER, sliceSpec } from './planner.js';

const single = (spec) => ({ status: 'planned', goal: 'Add one.', done: ['It loads.'], spec });

test('a single change yields one draft outside the inbox, once it has acceptance tests', async () => {
  const planner = plannerOf(
    ['has no acceptance tests', single(sliceSpec('one'))],
    ['Call it one.', single(sliceSpec('one', { tests: [] }))],
    ['', { status: 'blocked', question: 'Which name?' }],
  );
  const owner = await makeOwner({ planner, worker: SLICE_WORKER, reviewer: PASSES_ANYTHING }, greenRepo());
  const asked = await owner.try('plan', 'Add a module');
  expect(asked).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('Which name?') });

  const { state, folder, chain } = await program(owner, 'program', 'continue', 'add-a-module', 'Call it one.');
  expect(state).toBe('drafted');
  expect(chain.map(({ outcome }) => outcome)).toEqual(['stopped', 'not accepted', expect.stringContaining('1 slice')]);
  expect(existsSync(join(folder, 'one.yaml'))).toBe(true);
  expect(readdirSync(join(owner.home, 'inbox'))).toEqual([]);
  expect(await owner.try('program', 'continue', 'add-a-module', 'No, two.')).toMatchObject({
    failed: true,
    stderr: expect.stringContaining('not waiting for an answer'),
  });

  await owner.relay('program', 'approve', 'add-a-module', '--key', owner.key);
  await owner.runUntilIdle();
  expect(await program(owner, 'program', 'show', 'add-a-module')).toMatchObject({
    state: 'accepted',
    slices: [{ state: 'merged' }],
  });
});

test('a brief that lacks one of its five parts is refused', async () => {
  const answer = briefOf([{ spec: sliceSpec('one') }]);
  const planner = plannerOf(['', { ...answer, brief: { ...answer.brief, falsifier: undefined } }]);
  const owner = await makeOwner({ planner, reviewer: PASSES_ANYTHING }, greenRepo());
  expect(await program(owner, 'plan', 'Add one')).toMatchObject({
    state: 'blocked',
    reason: expect.stringContaining('falsifier'),
    slices: [],
  });
});

test('a brief stays in planning while a finding has no disposition, and its rounds are capped', async () => {
  const reviewer = scriptedAgent(({ env, verdict }) =>
    env.RELAY_STEP === 'brief' ? verdict({ criteria: 5, blockers: ['F1'] }) : verdict(),
  );
  const planner = plannerOf(['', briefOf([{ spec: sliceSpec('one') }])]);
  const owner = await makeOwner({ planner, reviewer }, greenRepo());
  const silent = await program(owner, 'plan', 'Silent');
  expect(silent).toMatchObject({
    state: 'blocked',
    reason: expect.stringMatching(/disposition.*brief:F1/),
    slices: [],
  });

  owner.configure({ planner, reviewer, limits: { review_rounds: 1 } });
  const capped = await program(owner, 'plan', 'Capped');
  expect(capped).toMatchObject({ state: 'blocked', reason: expect.stringContaining('After 1 round'), slices: [] });
  expect((await owner.try('program', 'approve', 'capped', '--key', owner.key)).exitCode).toBe(1);
});
