import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { currentBase } from '../../src/delivery/base.js';
import { readSingle } from '../../src/planning/single.js';
import { auditProblems, configureShop, grant, inRuntime, makeShop, specOf } from '../landing/shop.js';
import { plannerOf } from '../planning/planner.js';
import { commandAgent } from '../support/owner.js';
import { tempDir, writeFiles } from '../support/temp.js';
import { DRAFTING, draftOf, draftTests, HIDDEN_WORD } from './drafting.js';

const PEARS = '# Stock pears.\n\nRUN echo pears >src/pears\n\nDone when:\n- pears is in stock\n';

test('a Markdown spec is signed, run and audited like any other, and a note never launches', async () => {
  const owner = await makeShop();
  await grant(owner, 'launch', { scope: '**' });
  const folder = tempDir();
  writeFiles(folder, { 'pears.md': PEARS, 'README.md': '# Our specs\n' });
  writeFileSync(join(owner.home, 'inbox/ideas.md'), '---\nrisk: low\n---\n# Ideas\n\n- Plums\n');
  const { stderr } = await owner.try('approve', folder, '--key', owner.key);
  expect(stderr).toMatch(/risk +default \(filled in\)\n +scope +\*\* \(filled in: all that is not locked\)/);
  await owner.runUntilIdle();

  expect(specOf(owner, 'pears')).toMatchObject({ state: 'passed', inbox: { file: 'pears.md' } });
  expect(await owner.needs()).toMatchObject([
    { subject: 'spec:ideas', code: 'invalid', detail: expect.stringContaining('no "Done when" list') },
  ]);
  expect(await auditProblems(owner)).toEqual([]);
  await owner.relay('replay', 'pears/1');
});

test('run --goal needs no file, and its scope opens nothing that is locked', async () => {
  const owner = await makeShop({ worker: commandAgent('echo pears >src/pears'), limits: { attempts: 1 } });
  const goal = 'Stock: "pears" # now';
  const { stdout, stderr } = await owner.try('run', '--goal', goal, '--key', owner.key, '--json');
  expect(JSON.parse(stdout)).toMatchObject({ id: 'stock-pears-now', state: 'passed', goal });
  expect(stderr.match(/filled in/g)).toHaveLength(2);

  configureShop(owner, {
    worker: commandAgent('echo x >lock'),
    policy: { ...DRAFTING.policy, locked: ['lock'] },
    limits: { attempts: 1 },
  });
  await owner.try('run', '--goal', goal, '--key', owner.key);
  expect(owner.result('stock-pears-now-2/1')).toMatchObject({
    outcome: 'scope',
    reason: expect.stringContaining('locked'),
  });
});

test('the open items of a list are drafted, shown to fail on the base, and signed in one command', async () => {
  const green = draftTests('figs').map((one) => (one.hidden ? { ...one, content: 'true # passes\n' } : one));
  const planner = plannerOf(
    ['Add pears', draftOf('pears', { id: 'other', risk: 'low' })],
    ['hidden tests already pass', draftOf('figs')],
    ['Add figs', draftOf('figs', { tests: green })],
    ['', { status: 'blocked', question: `Is ${HIDDEN_WORD} meant?` }],
  );
  const owner = await makeShop({ ...DRAFTING, planner });
  await grant(owner, 'launch', { scope: '**', risk: 'low,default' });
  const list = join(tempDir(), 'TODO.md');
  writeFileSync(list, '- [ ] Add pears\r\n- [x] Add plums\r\n- [ ] Add figs\r\n- [ ] Something\r\n');
  const { exitCode, stdout, stderr } = await owner.try('new', '--from', list, '--draft');
  expect([exitCode, readdirSync(join(owner.home, 'inbox'))]).toEqual([1, ['add-figs.yaml', 'add-pears.yaml']]);
  expect(stdout).toMatch(
    /visible tests fail on \w+\. Failed: test\/pears.t.*hidden tests fail on \w+\. Failed: test\/unseen/s,
  );
  expect(stdout).toMatch(/something {2}has no draft yet.\n {2}The planner asks.*relay program continue something/s);

  await owner.runUntilIdle();
  expect(specOf(owner, 'add-pears')).toMatchObject({ state: 'unapproved', attempts: 0 });
  expect([owner.notices().length, JSON.stringify(owner.notices()).includes(HIDDEN_WORD)]).toEqual([3, false]);
  await owner.paste(/relay approve .*/.exec(stderr)[0]);
  await owner.runUntilIdle();
  expect(['add-pears', 'add-figs'].map((id) => specOf(owner, id).state)).toEqual(['passed', 'passed']);
  expect(owner.evidence('add-pears/1/round-1/prompt.md')).not.toContain(HIDDEN_WORD);

  const again = JSON.parse((await owner.try('new', '--from', list, '--json')).stdout);
  expect(again.specs.map(({ earlier }) => earlier)).toEqual([true, true, true]);
  expect(await auditProblems(owner)).toEqual([]);
});

test("a draft that breaks the owner's terms is refused before anything of it runs", async () => {
  const owner = await makeShop({ policy: { ...DRAFTING.policy, locked: ['test/locked.t'] } });
  const [visible, hidden] = draftTests('pears');
  const breaches = [
    [{ scope: ['**'] }, 'outside the widest scope'],
    [{ scope: ['{src,.github}/**'] }, 'outside the widest scope'],
    [{ scope: ['src/../.github/**'] }, 'may not leave'],
    [{ proof: 'none' }, 'may not set `proof`'],
    [{ may_change: ['test/run.sh'] }, 'may not set `may_change`'],
    [{ checks: [{ run: 'true' }] }, 'may not set `checks`'],
    [{ worker: ['dear'], depends_on: ['a'] }, 'may not set `worker`, `depends_on`'],
    [{ tests: [visible] }, 'at least one hidden test'],
    [{ tests: [{ ...visible, path: 'test/more/a.t' }, hidden] }, 'outside the widest scope'],
    [{ tests: [{ ...hidden, path: '.github/workflows/x.yml' }] }, 'outside policy.tests'],
    [{ tests: [{ ...hidden, path: 'test/run.sh' }] }, 'replaces a file of the base'],
    [{ tests: [{ ...hidden, path: 'test/locked.t' }] }, 'a locked path'],
    [{ done: [hidden.content] }, 'the text of a hidden test'],
    [{ goal: `Pass ${hidden.path}` }, 'the text of a hidden test'],
  ];
  await inRuntime(owner, async (runtime) => {
    const { commit } = await currentBase(runtime);
    const plan = { id: 'a', terms: { risk: 'low', scope: ['src/**', 'test/*'] } };
    // This session can run nothing, so only a draft that keeps the terms gets far enough to throw.
    const judge = (more) => readSingle({ runtime }, plan, JSON.stringify(draftOf('pears', more)), commit);
    await expect(judge({ checks: [] })).rejects.toThrow(TypeError);
    for (const [more, problem] of breaches)
      expect(await judge(more), JSON.stringify(more)).toEqual({
        ok: false,
        problems: [expect.stringContaining(problem)],
      });
  });
});
