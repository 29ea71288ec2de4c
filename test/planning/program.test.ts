import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeKey, makeOwner } from '../support/owner.js';
import { scriptedAgent } from '../support/scripted.js';
import { inStore } from '../support/watch.js';
import { briefOf, greenRepo, PASSES_ANYTHING, plannerOf, program, SLICE_WORKER, sliceSpec } from './planner.js';

const statesOf = ({ slices }) => slices.map(({ state }) => state);

test('three slices go from request to acceptance, through a revised brief, a kill and a checkpoint', async () => {
  const slices = [{ spec: sliceSpec('one'), checkpoint: 'Look at one.' }, { spec: sliceSpec('two') }];
  const dispositions = [{ finding: 'coverage:F1', action: 'implemented' }];
  const planner = plannerOf(
    ['coverage:F1', briefOf([...slices, { spec: sliceSpec('three') }], { dispositions })],
    ['', briefOf(slices)],
  );
  const reviewer = scriptedAgent(({ env, prompt, round, verdict }) => {
    if (env.RELAY_STEP === 'accept')
      return verdict({ limitations: [`saw tests: ${prompt.includes('4 tests passed')}`] });
    if (env.RELAY_STEP !== 'coverage') return verdict({ criteria: env.RELAY_STEP === 'brief' ? 5 : 1 });
    return verdict(round === 1 ? { blockers: ['F1'] } : { prior: { F1: prompt.includes('three.test.js') } });
  });
  const owner = await makeOwner({ planner, reviewer, worker: SLICE_WORKER }, greenRepo());

  expect((await owner.killedAt('after 1 plan_reviewed', 'plan', 'Add modules')).signal).toBe('SIGKILL');
  const drafted = await program(owner, 'program', 'continue', 'add-modules');
  expect(drafted).toMatchObject({ state: 'drafted', command: 'relay program approve add-modules' });
  expect(drafted.slices.map(({ depends_on }) => depends_on)).toEqual([[], ['one'], ['two']]);
  expect(readFileSync(join(drafted.folder, 'BRIEF.md'), 'utf8')).toContain('Load one.');
  await owner.runUntilIdle();
  expect(readdirSync(join(owner.home, 'inbox'))).toEqual([]);

  await owner.relay('program', 'approve', 'add-modules', '--key', owner.key);
  await owner.runUntilIdle();
  const paused = await program(owner, 'program', 'show', 'add-modules');
  expect(paused).toMatchObject({ state: 'checkpoint', reason: expect.stringContaining('Look at one.') });
  expect(statesOf(paused)).toEqual(['merged', 'waiting', 'waiting']);

  await owner.relay('program', 'continue', 'add-modules');
  expect((await owner.killedAt('after 1 merged', 'daemon', '--until-idle')).signal).toBe('SIGKILL');
  await owner.runUntilIdle();
  const done = await program(owner, 'program', 'show', 'add-modules');
  expect(statesOf(done)).toEqual(['merged', 'merged', 'merged']);
  const commit = owner.repo.git('rev-parse', 'ready-for-main');
  expect(done).toMatchObject({
    state: 'accepted',
    acceptance: { verdict: 'pass', commit, risks: ['saw tests: true'] },
  });
  expect(done.chain.map(({ role }) => role).join(' ')).toBe(
    `planner reviewer reviewer resolver reviewer reviewer ${'implementer reviewer '.repeat(3)}acceptor`,
  );
  for (const link of done.chain) expect(link.sha256).toMatch(/^[0-9a-f]{64}$/);
  expect(await owner.relay('program', 'show', 'add-modules')).toMatch(/acceptor +result +command +pass/);

  // The program's grant is for its own slices.
  await owner.approve(sliceSpec('stranger'));
  await owner.runUntilIdle();
  expect((await owner.status('stranger')).state).toBe('passed');
  await owner.relay('verify');
});

test('a slice that proves the plan wrong sends it back, and the new slice needs a new approval', async () => {
  const planner = plannerOf(
    ['The scope is too narrow.', briefOf([{ spec: sliceSpec('one') }])],
    ['', briefOf([{ spec: sliceSpec('one', { context: 'UNBUILDABLE' }) }])],
  );
  const acceptor = scriptedAgent(({ verdict }) => verdict({ blockers: ['F9'] }));
  const owner = await makeOwner({ planner, reviewer: PASSES_ANYTHING, acceptor, worker: SLICE_WORKER }, greenRepo());
  await owner.relay('plan', 'Add one');
  await owner.relay('program', 'approve', 'add-one', '--key', owner.key);
  await owner.runUntilIdle();
  expect(owner.result('one/1').outcome).toBe('blocked');
  expect((await program(owner, 'program', 'show', 'add-one')).state).toBe('drafted');
  expect((await owner.status('one')).attempts).toBe(1);

  await owner.relay('program', 'approve', 'add-one', '--key', owner.key);
  await owner.runUntilIdle();
  const judged = await program(owner, 'program', 'show', 'add-one');
  expect(statesOf(judged)).toEqual(['merged']);
  expect(judged).toMatchObject({ state: 'rejected', acceptance: { risks: [expect.stringContaining('fault F9')] } });
});

test('a revised plan that only drops a slice needs the signature of the owner too', async () => {
  const kept = { spec: sliceSpec('two') };
  const planner = plannerOf(
    ['The scope is too narrow.', briefOf([kept])],
    ['', briefOf([kept, { spec: sliceSpec('one', { context: 'UNBUILDABLE' }) }])],
  );
  const owner = await makeOwner({ planner, reviewer: PASSES_ANYTHING, worker: SLICE_WORKER }, greenRepo());
  await owner.relay('plan', 'Add two');
  const stateAfterApproval = async (key: string) => {
    await owner.try('program', 'approve', 'add-two', '--key', key);
    await owner.runUntilIdle();
    return (await program(owner, 'program', 'show', 'add-two')).state;
  };
  expect(await stateAfterApproval(owner.key)).toBe('drafted');
  expect(await stateAfterApproval(makeKey())).toBe('drafted');
  expect(await stateAfterApproval(owner.key)).toBe('accepted');
  const { signed } = inStore(owner, (store) => store.last({ type: 'plan_approved' })).data;
  expect(signed).toMatch(/"kind":\s*"brief-approval".*BEGIN SSH SIGNATURE/s);
});
