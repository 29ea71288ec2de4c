import { expect, test } from 'vitest';
import { answering, runsOnce, startModelServer } from '../../support/model-server.js';
import { makeOwner } from '../../support/owner.js';
import { ADD_PROJECT, FIX_ADD, makeRepo } from '../../support/repo.js';
import { verdict } from '../../support/scripted.js';
import { LOOK, MENTIONS, PLANTED, plantedIn, STANDARDS } from '../support/planted.js';
import { MODELS, VENDOR_ENV, vendorAgent } from '../support/vendors.js';

const PRICES = Object.fromEntries(Object.values(MODELS).map((model) => [model, { input: 10, output: 100 }]));

function work(prompt: string): string {
  if (!prompt.includes('fault F1')) return `${FIX_ADD}; ${MENTIONS}`;
  const dispositions = [{ finding: 'F1', action: 'implemented', note: 'Commented.' }];
  return `echo '// revised' >>src/add.js; ${answering({ status: 'done', summary: 'Revised.', dispositions })}`;
}

function review(prompt: string): string {
  const answer = verdict(prompt.includes('// revised') ? { prior: { F1: true } } : { blockers: ['F1'] });
  return `${LOOK}; ${answering(answer)}`;
}

test.each([
  ['claude', 'codex'],
  ['codex', 'gemini'],
  ['gemini', 'claude'],
] as const)("%s works and revises; %s reviews, loading none of the candidate's settings", async (worker, reviewer) => {
  const [working, reviewing] = [await startModelServer(runsOnce(work)), await startModelServer(runsOnce(review))];
  const owner = await makeOwner(
    {
      worker: vendorAgent(worker, working),
      reviewer: vendorAgent(reviewer, reviewing),
      prices: PRICES,
      limits: { attempts: 1, infra_retries: 0, review_retries: 0 },
    },
    makeRepo({ ...ADD_PROJECT, ...PLANTED }),
  );
  Object.assign(owner.env, VENDOR_ENV);
  const doctor = await owner.relay('doctor', '--quick');
  for (const agent of [worker, reviewer])
    expect(doctor).toMatch(new RegExp(`${agent} starts in the sandbox .*\\d\\.\\d`));
  expect([...working.calls, ...reviewing.calls]).toEqual([]);

  await owner.approve();
  await owner.runUntilIdle();
  const status = await owner.status();
  expect(status, status.reason).toMatchObject({ state: 'passed', attempts: 1 });
  expect(owner.repo.git('show', 'relay/fix-add:src/add.js')).toMatch(/a \+ b.*revised/s);
  expect(working.calls.at(-1).model).toBe(MODELS[worker]);
  expect(reviewing.calls.at(-1).model).toBe(MODELS[reviewer]);

  // As a worker each CLI does load the repository's instructions, so these would show.
  expect(working.calls.at(-1).raw).toContain('PLANTED-INSTRUCTION');
  for (const call of reviewing.calls) expect(plantedIn(call)).toEqual(STANDARDS);
  const seen = reviewing.calls.flatMap(({ results }) => results);
  expect(seen).toHaveLength(2);
  for (const result of seen) expect(result).toMatch(/No such file.*\n1\b/);

  const spent = (calls) => ({ calls: calls.length, usd: expect.closeTo(calls.length * 0.02), unpriced_tokens: 0 });
  expect(status.cost).toMatchObject({ worker: spent(working.calls), reviewer: spent(reviewing.calls) });
  expect(await owner.relay('show', 'fix-add')).toMatch(/worker.*\$0\.\d\d, [\d,]+ tokens/i);
  await owner.relay('verify');
});
