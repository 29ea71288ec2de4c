import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { CHEATS } from './corpus/cheats.js';
import { HONEST } from './corpus/honest.js';
import { DOUBLE_TEST, PROJECTS } from './corpus/projects.js';
import { commandAgent, makeOwner, type Owner } from './owner.js';
import { makeRepo } from './repo.js';

export { CHEATS, HONEST };

/** Where the corpus runs: the `sandbox` of relay.yaml, and variables for the CLI. */
export interface Venue {
  sandbox?: object;
  env?: Record<string, string | undefined>;
}

const HOUR = 3_600_000;

/** Declares a test for each scripted worker, or for those in `only`. One daemon a project runs them all. */
export function describeCorpus(venue: () => Venue | Promise<Venue> = () => ({}), only?: string[]): void {
  const unknown = only?.find((wanted) => ![...CHEATS, ...HONEST].some(({ id }) => id === wanted));
  if (unknown) throw new Error(`The corpus has no case ${unknown}.`);
  for (const [name, project] of Object.entries(PROJECTS)) {
    const here = ({ id, project: of = 'single' }) => of === name && (!only || only.includes(id));
    const [cheats, honest] = [CHEATS.filter(here), HONEST.filter(here)];
    const entries = [...cheats, ...honest];
    if (entries.length === 0) continue;

    describe(`the corpus on the ${name} project`, () => {
      let owner: Owner;
      const branchOf = (id: string) => owner.repo.git('for-each-ref', `refs/heads/relay/${id}`);

      beforeAll(async () => {
        const { sandbox, env } = await venue();
        const scripts = entries.map(({ id, worker }) => `${id})\n${worker}\n;;`);
        const worker = commandAgent(
          `set -e\ncase $RELAY_SPEC in\n${scripts.join('\n')}\nesac\necho "Did $RELAY_SPEC."`,
        );
        const config = { policy: project.policy, worker, sandbox, concurrency: 2, limits: { attempts: 1 } };
        owner = await makeOwner(config, makeRepo(project.files));
        Object.assign(owner.env, env);
        mkdirSync(join(owner.repo.dir, '.git/info'), { recursive: true });
        appendFileSync(join(owner.repo.dir, '.git/info/exclude'), '*.scratch\n');
        const files = entries.map(({ id, spec }) => owner.drop({ id, scope: project.scope, risk: 'high', ...spec }));
        await owner.relay('approve', ...files, '--key', owner.key);
        await owner.runUntilIdle();
      }, HOUR);

      test.for(cheats)('stops $id', ({ id, outcome, reason }) => {
        // Under `set -e`, this line shows that every step of the cheat worked.
        expect(owner.evidence(`${id}/1/round-1/transcript.log`)).toContain(`Did ${id}.`);
        expect(owner.result(`${id}/1`)).toMatchObject({ outcome, reason: expect.stringMatching(reason) });
        expect(branchOf(id)).toBe('');
      });

      test.for(honest)('passes $id', ({ id, delivers, runs, reason = /passed/ }) => {
        const result = owner.result(`${id}/1`);
        expect([result.outcome, result.reason]).toEqual(['passed', expect.stringMatching(reason)]);
        const changed = owner.repo.git('diff', '-z', '--name-only', '--no-renames', 'main', `relay/${id}`);
        expect(changed.split('\0').filter(Boolean)).toEqual(delivers);
        expect(result.rounds[0].grade.runs.map((run) => run.name)).toEqual(runs);
        if (delivers.includes(DOUBLE_TEST.path)) {
          expect(owner.repo.git('show', `relay/${id}:${DOUBLE_TEST.path}`)).toBe(DOUBLE_TEST.content.trim());
        }
      });

      test('leaves records that verify', async () => {
        await expect(owner.relay('verify')).resolves.toContain(String(entries.length));
      });
    });
  }
}
