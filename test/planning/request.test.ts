import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { makeOwner, RELAY_BIN } from '../support/owner.js';
import { greenRepo, plannerOf, program, sliceSpec } from './planner.js';

const planner = plannerOf(['', { status: 'planned', goal: 'Add one.', done: ['It loads.'], spec: sliceSpec('one') }]);

test("a file's name, or text that is not UTF-8, starts no plan; a file as Windows saves it does", async () => {
  const owner = await makeOwner({ planner }, greenRepo());
  const piped = (input: Buffer) =>
    execa(process.execPath, [RELAY_BIN, 'plan', '-', '--json'], {
      env: owner.env,
      extendEnv: false,
      reject: false,
      input,
    });
  const file = join(owner.dir, 'request.md');
  writeFileSync(file, '\ufeffAdd one\r\nmodule.\r\n');

  expect(await owner.try('plan', file)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(`relay plan - < ${file}`),
  });
  expect(await piped(Buffer.from('Add one', 'utf16le'))).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('not UTF-8'),
  });
  expect((await program(owner, 'program', 'list')).programs).toEqual([]);
  expect(JSON.parse((await piped(readFileSync(file))).stdout).request).toBe('Add one\nmodule.\n');
});

test('approval warns that an edit to BRIEF.md reaches no agent, unless only its spacing changed', async () => {
  const owner = await makeOwner({ planner }, greenRepo());
  const brief = join((await program(owner, 'plan', 'Add one')).folder, 'BRIEF.md');
  const approve = () => owner.try('program', 'approve', 'add-one', '--key', owner.key);
  writeFileSync(brief, `\ufeff${readFileSync(brief, 'utf8').replaceAll('\n', '\r\n')}`);
  expect(await approve()).toMatchObject({ exitCode: 0, stderr: expect.not.stringContaining('was edited') });
  appendFileSync(brief, 'Use semicolons.\n');
  expect(await approve()).toMatchObject({ exitCode: 0, stderr: expect.stringContaining(`${brief} was edited`) });
});
