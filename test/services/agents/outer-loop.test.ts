import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { greenRepo, program, sliceSpec } from '../../planning/planner.js';
import { answering, runsOnce, startModelServer } from '../../support/model-server.js';
import { makeOwner } from '../../support/owner.js';
import { verdict } from '../../support/scripted.js';
import { writeFiles } from '../../support/temp.js';
import { VENDOR_ENV, vendorAgent } from '../support/vendors.js';

test('Claude Code plans, sandboxed on the base', async () => {
  const plan = { status: 'planned', goal: 'Add one.', done: ['It loads.'], spec: sliceSpec('one') };
  const server = await startModelServer(runsOnce(`ls test; ${answering(plan)}`));
  const owner = await makeOwner({ planner: vendorAgent('claude', server) }, greenRepo());
  Object.assign(owner.env, VENDOR_ENV);

  const { state, folder, chain } = await program(owner, 'plan', 'Add a module named one');
  expect(state).toBe('drafted');
  expect(readFileSync(`${folder}/one.yaml`, 'utf8')).toContain('test/one.test.js');
  expect(chain).toMatchObject([
    { role: 'planner', agent: expect.stringContaining('claude'), usage: { calls: server.calls.length } },
  ]);
  const { prompt, results } = server.calls.findLast(({ chore }) => !chore);
  expect([prompt, results[0]]).toEqual([
    expect.stringContaining('Add a module named one'),
    expect.stringContaining('start.test.js'),
  ]);
});

test('Codex gives `relay review` its verdict on the working tree', async () => {
  const answer = verdict({ blockers: ['F1'] });
  const server = await startModelServer(runsOnce(`cat /relay/repo/src/add.js; ${answering(answer)}`));
  const owner = await makeOwner({ reviewer: vendorAgent('codex', server) });
  Object.assign(owner.env, VENDOR_ENV);
  writeFiles(owner.repo.dir, { 'src/add.js': '// UNCOMMITTED\n' });

  expect(await owner.try('review', '--goal', 'add() adds.')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('fault F1'),
  });
  expect(server.calls.at(-1).results[0]).toContain('UNCOMMITTED');
});
