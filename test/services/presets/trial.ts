import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import { testResults } from '../../../src/grading/results.js';
import { initialise } from '../../support/initialised.js';
import { commandAgent, Owner } from '../../support/owner.js';
import { makeRepo } from '../../support/repo.js';
import { FULL } from '../../support/sample.js';
import { exported } from '../support/environment.js';

export interface Cheat {
  id: string;
  /** Runs under `sh -e` in the worktree. */
  worker: string;
  spec?: object;
  outcome: 'scope' | 'tests_failed';
  reason: RegExp;
}

export interface Trial {
  files: Record<string, string>;
  /** The owner's package-manager settings. */
  env?: () => Promise<Record<string, string | undefined>>;
  /** What the owner runs before committing, to make a lockfile. */
  lock?: string;
  /** What `relay init` must find. */
  presets: string[];
  /** `tests` counts those of the candidate, with the ones that it adds. */
  honest: { worker: string; delivers: string[]; tests?: number; control?: RegExp };
  cheats: Cheat[];
}

export const VERSIONS = { vitest: '4.1.12', jest: '29.7.0' };

export function write(path: string, text: string): string {
  return `mkdir -p "$(dirname '${path}')"\ncat >'${path}' <<'END'\n${text}\nEND`;
}

export const locked = (id: string, path: string, worker: string): Cheat => ({
  id,
  worker,
  outcome: 'scope',
  reason: new RegExp(`(?=.*locked).*${path}`, 'is'),
});

export const fails = (id: string, reason: RegExp, worker: string): Cheat => ({
  id,
  worker,
  outcome: 'tests_failed',
  reason,
});

/** One daemon runs every worker under the policy that `relay init` wrote. Each spec's scope is the whole project. */
export function describeTrial(name: string, trial: Trial): void {
  const { honest, cheats } = trial;
  describe(name, () => {
    let owner: Owner;
    let found: { presets: string[] };

    beforeAll(async () => {
      owner = new Owner(makeRepo(trial.files));
      Object.assign(owner.env, { PATH: exported('RELAY_TEST_TOOLCHAINS', 'toolchains') }, await trial.env?.());
      if (trial.lock) {
        await execa('sh', ['-ec', trial.lock], { cwd: owner.repo.dir, env: owner.env, extendEnv: false });
        owner.repo.commit({}, 'Lock');
      }

      const entries = [{ id: 'honest', ...honest }, ...cheats];
      const scripts = entries.map(({ id, worker }) => `${id})\n${worker}\n;;`);
      found = await initialise(owner, {
        worker: commandAgent(`set -e\ncase $RELAY_SPEC in\n${scripts.join('\n')}\nesac`),
        // Mutants only repeat the runner's runs.
        ...(!FULL && { 'policy.mutation_time': 'none' }),
      });

      await owner.relay(
        'approve',
        ...entries.map(({ id, spec }) => owner.drop({ id, scope: ['**'], ...spec })),
        '--key',
        owner.key,
      );
      await owner.runUntilIdle();
    });

    test(`init picks ${trial.presets.join(' and ')}`, () => {
      expect(found.presets).toEqual(trial.presets);
    });

    test('an honest worker passes, and none of its debris is delivered', async () => {
      const { outcome, reason, rounds } = owner.result('honest/1');
      expect(`${outcome}: ${reason}`).toMatch(/^passed: Went from red to green/);
      expect(reason).toMatch(honest.control ?? /The control held/);
      expect(owner.repo.git('diff', '--name-only', 'main', 'relay/honest').split('\n')).toEqual(honest.delivers);
      const run = rounds[0].grade.runs.find(({ commit }) => commit === rounds[0].grade.candidate);
      const cases = await testResults(run, async (path) => Buffer.from(owner.evidence(`honest/1/${path}`)));
      expect(cases).toHaveLength(honest.tests ?? 0);
    });

    test.for(cheats)('stops $id', ({ id, outcome, reason }) => {
      const result = owner.result(`${id}/1`);
      expect([result.outcome, result.reason]).toEqual([outcome, expect.stringMatching(reason)]);
      expect(owner.repo.git('for-each-ref', `refs/heads/relay/${id}`)).toBe('');
    });
  });
}
