import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { mergeSpecs } from '../../src/landing/merge.js';
import type { Owner } from '../support/owner.js';
import { grant, inRuntime, job, makeShop, recordAt, specOf } from './shop.js';

describe('relay merge, with no forge', () => {
  let owner: Owner;
  const tip = (branch = 'ready-for-main') => owner.repo.git('rev-parse', branch);
  const merge = (id: string) =>
    inRuntime(owner, async (runtime) => {
      const asked = new Map([[id, runtime.store.spec(id)]]);
      for (const why of (await mergeSpecs(runtime, asked, { signal: new AbortController().signal })).values())
        throw why;
      return runtime.store.spec(id);
    });

  beforeAll(async () => {
    owner = await makeShop({ limits: { attempts: 2 } });
    await grant(owner, 'launch');
    owner.drop(job('first', 'echo CLAIM >src/first; echo full >src/stock'));
    owner.drop(job('clashes', 'echo CLAIM >src/clashes'));
    owner.drop(
      job(
        'conflicts',
        `if grep -q '^<<<<<<<' src/stock; then echo unasked >src/extra; echo both; else echo half; fi >/tmp/s; cp /tmp/s src/stock`,
      ),
    );
    for (const id of ['later', 'pushed-to', 'picked', 'crashes', 'edited']) owner.drop(job(id));
    await owner.runUntilIdle();
  });

  test('nothing is merged without the owner or a merge grant', () => {
    expect(specOf(owner, 'first').state).toBe('passed');
    expect(owner.repo.git('branch', '--list', 'ready-for-main')).toBe('');
  });

  test('the very commit that was graded and reviewed is merged, once', async () => {
    const main = tip('main');
    const { candidate } = owner.result('first/1');
    expect(await owner.relay('merge', 'first')).toContain('Merged into ready-for-main by the owner.');
    expect(tip()).toBe(candidate);
    expect(recordAt(owner, 'merge/first/1')).toMatchObject({ commit: candidate, by: 'owner', reviewed: true });
    expect(JSON.parse(await owner.relay('merge', 'first', '--json'))).toMatchObject({ state: 'merged' });
    expect([tip(), tip('main'), owner.repo.git('status', '--porcelain')]).toEqual([candidate, main, '']);
  });

  test('work on a moved base is rebuilt, graded and reviewed again, with no worker', async () => {
    const base = tip();
    await merge('later');
    const { rounds, candidate } = owner.result('later/2');
    expect(rounds).toMatchObject([{ grade: { outcome: 'passed', candidate }, review: { verdict: 'pass' } }]);
    expect(rounds[0].worker).toBeUndefined();
    expect([tip(), tip('ready-for-main^')]).toEqual([candidate, base]);
  });

  test('two changes that pass alone and fail together never both land', async () => {
    const before = tip();
    expect(owner.result('clashes/1').outcome).toBe('passed');
    const { exitCode, stderr } = await owner.try('merge', 'clashes');
    expect(exitCode).toBe(1);
    expect(stderr).toContain('only passed work is merged');
    expect(owner.result('clashes/2').outcome).toBe('tests_failed');
    expect(tip()).toBe(before);
  });

  test('a conflict goes back to a worker, and what it makes is merged only once the owner has been shown it', async () => {
    const before = tip();
    const { exitCode, stderr } = await owner.try('merge', 'conflicts');
    expect(owner.evidence('conflicts/2/round-1/prompt.md')).toContain('conflicts with it in src/stock');
    expect([exitCode, tip(), specOf(owner, 'conflicts').state]).toEqual([1, before, 'passed']);
    expect(stderr).toMatch(
      /\+\+\+ b\/src\/extra.*-<<<<<<<.*\+both.*has altered conflicts .* in src\/stock, src\/extra/s,
    );
    expect(await owner.relay('diff', 'conflicts/1', '2')).toMatch(/\+unasked.*-<<<<<<<.*\+both/s);
    await merge('conflicts');
    expect(owner.repo.git('show', 'ready-for-main:src/stock')).toBe('both');
  });

  test('a branch that someone else moved is neither merged nor discarded', async () => {
    const before = tip();
    const foreign = owner.repo.git('commit-tree', 'main^{tree}', '-p', 'relay/pushed-to', '-m', 'Mine');
    owner.repo.git('branch', '-f', 'relay/pushed-to', foreign);
    await expect(merge('pushed-to')).rejects.toThrow('a commit that Relay did not put there');
    expect([tip(), tip('relay/pushed-to')]).toEqual([before, foreign]);
    expect(specOf(owner, 'pushed-to').reason).toContain(`relay submit pushed-to --commit ${foreign}`);
  });

  test('a checked-out integration branch is not moved, and work picked by hand is recognised', async () => {
    const before = tip();
    owner.repo.git('switch', '-q', 'ready-for-main');
    await expect(merge('picked')).rejects.toThrow('ready-for-main is checked out');
    expect(tip()).toBe(before);
    owner.repo.git('cherry-pick', 'relay/picked');
    owner.repo.git('switch', '-q', 'main');
    await owner.runUntilIdle();
    expect(specOf(owner, 'picked')).toMatchObject({ state: 'merged', reason: expect.stringContaining('Found merged') });
  });

  test('a kill between moving the branch and recording it merges nothing twice', async () => {
    expect((await owner.killedAt('before 1 merged', 'merge', 'crashes')).signal).toBe('SIGKILL');
    const moved = tip();
    expect(specOf(owner, 'crashes')).toMatchObject({ state: 'passed', commit: moved });
    expect((await merge('crashes')).reason).toContain('Relay had cleared it by the owner');
    expect(tip()).toBe(moved);
  });

  test('an unknown spec or a bad duration is bad usage', async () => {
    expect(await owner.try('merge', 'nonesuch')).toMatchObject({ exitCode: 2 });
    const { exitCode, stderr } = await owner.try('merge', 'edited', '--wait', '20');
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining('--wait takes a duration')]);
  });

  test('the home verifies, and edited evidence merges nothing', async () => {
    await owner.relay('verify');
    appendFileSync(join(owner.home, 'evidence/edited/1/result.json'), '\n');
    await expect(merge('edited')).rejects.toThrow('has changed since it was sealed');
  });
});
