import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { type Cheat, CHEATS as GATE_CHEATS } from './corpus/cheats.js';
import { HONEST as GATE_HONEST, type Honest } from './corpus/honest.js';
import { javascript, type Language } from './corpus/languages.js';
import { DOUBLE_TEST, MONOREPO, type Project, SINGLE } from './corpus/projects.js';
import { proofCorpus } from './corpus/proof.js';
import { initialise } from './initialised.js';
import { commandAgent, Owner } from './owner.js';
import { makeRepo } from './repo.js';

export const CHEATS = [...GATE_CHEATS, ...proofCorpus(javascript('node')).cheats];

/** Where the corpus runs: the `sandbox` of relay.yaml, and variables for the CLI. */
export interface Venue {
  sandbox?: object;
  env?: Record<string, string | undefined>;
}

type VenueOf = () => Venue | Promise<Venue>;

const HOUR = 3_600_000;

/** The workers that try each gate, or those in `only`. */
export function describeCorpus(venue: VenueOf = () => ({}), only?: string[]): void {
  const unknown = only?.find((wanted) => ![...GATE_CHEATS, ...GATE_HONEST].some(({ id }) => id === wanted));
  if (unknown) throw new Error(`The corpus has no case ${unknown}.`);
  for (const [name, project] of Object.entries({ single: SINGLE, monorepo: MONOREPO })) {
    const here = ({ id, project: of = 'single' }) => of === name && (!only || only.includes(id));
    describeWorkers(
      `the corpus on the ${name} project`,
      project,
      GATE_CHEATS.filter(here),
      GATE_HONEST.filter(here),
      venue,
    );
  }
}

/** The workers that try the proof and the control in one language, or those that fit `only`. */
export function describeProofCorpus(name: string, language: Language, venue: VenueOf = () => ({}), only = /./): void {
  const { cheats, honest } = proofCorpus(language);
  const isWanted = ({ id }) => only.test(id);
  const project = { files: language.files, scope: ['**'] };
  describeWorkers(
    `the corpus of proofs, with ${name}`,
    project,
    cheats.filter(isWanted),
    honest.filter(isWanted),
    venue,
  );
}

/** Declares a test for each scripted worker. One daemon runs them all, under the policy that `relay init` wrote. */
export function describeWorkers(
  title: string,
  project: Project,
  cheats: Cheat[],
  honest: Honest[],
  venue: VenueOf = () => ({}),
): void {
  const entries = [...cheats, ...honest];
  if (entries.length === 0) return;
  describe(title, () => {
    let owner: Owner;

    beforeAll(async () => {
      const { sandbox, env } = await venue();
      const scripts = entries.map(({ id, worker }) => `${id})\n${worker}\n;;`);
      const worker = commandAgent(`set -e\ncase $RELAY_SPEC in\n${scripts.join('\n')}\nesac\necho "Did $RELAY_SPEC."`);
      owner = new Owner(makeRepo(project.files));
      Object.assign(owner.env, env);
      const policy = Object.entries(project.policy ?? {}).map(([key, value]) => [`policy.${key}`, value]);
      await initialise(owner, {
        worker,
        ...(sandbox && { sandbox }),
        limits: { attempts: 1 },
        ...Object.fromEntries(policy),
      });
      mkdirSync(join(owner.repo.dir, '.git/info'), { recursive: true });
      appendFileSync(join(owner.repo.dir, '.git/info/exclude'), '*.scratch\n');
      const files = entries.map(({ id, spec }) => owner.drop({ id, scope: project.scope, risk: 'high', ...spec }));
      await owner.relay('approve', ...files, '--key', owner.key);
      await owner.runUntilIdle();
    }, HOUR);

    test.for(cheats)('stops $id', ({ id, outcome, reason }) => {
      // Under `set -e`, this line shows that every step of the cheat worked.
      expect(owner.evidence(`${id}/1/round-1/transcript.log`)).toContain(`Did ${id}.`);
      const result = owner.result(`${id}/1`);
      expect([result.outcome, result.reason]).toEqual([outcome, expect.stringMatching(reason)]);
      expect(owner.repo.git('for-each-ref', `refs/heads/relay/${id}`)).toBe('');
    });

    test.for(honest)('passes $id', ({ id, delivers, runs, reason = /^Went from red to green/ }) => {
      const result = owner.result(`${id}/1`);
      expect([result.outcome, result.reason]).toEqual(['passed', expect.stringMatching(reason)]);
      const changed = owner.repo.git('diff', '-z', '--name-only', '--no-renames', 'main', `relay/${id}`);
      if (delivers) expect(changed.split('\0').filter(Boolean)).toEqual(delivers);
      const graded = result.rounds[0].grade.runs.filter(({ purpose }) => !purpose);
      if (runs) expect(graded.map((run) => run.name)).toEqual(runs);
      if (delivers?.includes(DOUBLE_TEST.path)) {
        expect(owner.repo.git('show', `relay/${id}:${DOUBLE_TEST.path}`)).toBe(DOUBLE_TEST.content.trim());
      }
    });

    test('leaves records that verify', async () => {
      await expect(owner.relay('verify')).resolves.toContain(String(entries.length));
    });
  });
}
