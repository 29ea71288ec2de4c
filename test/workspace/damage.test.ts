import { readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { openRepository } from '../../src/git/repository.js';
import { EnvironmentError } from '../../src/model/errors.js';
import { prepareFor } from '../../src/workspace/prepare.js';
import { damageInLayers } from '../support/damage.js';
import { makeRepo } from '../support/repo.js';
import { tempDir } from '../support/temp.js';
import { makeBench, sh, type TestBench } from '../support/workbench.js';

const FILES = { 'deps.txt': 'v1\n', 'src/a.js': 'a\n', 'src/b.js': 'b\n' };
const POLICY = { setup: 'mkdir lib && cp deps.txt lib/installed', setup_inputs: ['deps.txt'] };
const DAMAGED = /damaged or removed/;

const damage = (at: TestBench, name: string, command: string) =>
  damageInLayers(join(dirname(at.bench.cacheDir), 'sandboxes'), name, command);

test('a prepared base is made again, whichever of its layers or records is damaged', async () => {
  const at = await makeBench(makeRepo(FILES), POLICY);
  await at.prepare();
  at.repo.commit({ 'src/b.js': 'moved\n' });
  await at.prepare();
  const stages = join(at.bench.cacheDir, 'stages');
  const harms = [
    () => damage(at, 'a.js', 'rm "$1"'),
    () => damage(at, 'installed', ': >"$1"'),
    () => damage(at, 'layer.json', `echo '{"version":1}' >"$1"`),
    () => readdirSync(stages).map((name) => writeFileSync(join(stages, name), '{}')),
  ];
  for (const [index, harm] of harms.entries()) {
    harm();
    const workspace = await at.open(await at.prepare());
    expect(await sh(workspace, 'cat src/* lib/installed; git status --short; git fsck')).toBe('a\nmoved\nv1');
    expect(at.setups).toBe(index + 2);
    await workspace.destroy();
  }
});

test('what ran on a layer that was damaged meanwhile has no result, even once the layer is made again', async () => {
  const at = await makeBench(makeRepo(FILES), POLICY);
  const prepared = await at.prepare();
  const workspace = await at.open(prepared);
  await sh(workspace, 'echo new >src/c.js');
  damage(at, 'a.js', 'rm "$1"');
  const uses = [() => workspace.capture(), () => workspace.drift(), () => workspace.run({ command: ':' })];
  for (const use of [...uses, () => at.open(prepared)]) await expect(use()).rejects.toThrow(DAMAGED);
  expect(await at.prepare()).toMatchObject({ layer: prepared.layer });
  await expect(workspace.run({ command: ':' })).rejects.toThrow(EnvironmentError);
});

test("a candidate's setup is not blamed for a layer that is damaged under it", async () => {
  const at = await makeBench(makeRepo(FILES), { ...POLICY, setup: `cat src/a.js && ${POLICY.setup}` });
  const prepared = await at.prepare();
  const request = { ...at.request(), commit: await at.commit(at.repo.commit({ 'deps.txt': 'v2\n' })) };
  const log = () => {
    damage(at, 'a.js', 'rm "$1"');
    return request.log();
  };
  await expect(prepareFor(at.bench, prepared, { ...request, log })).rejects.toThrow(DAMAGED);
  const again = await prepareFor(at.bench, prepared, request);
  expect(await sh(await at.open(again, again.commit), 'cat lib/installed')).toBe('v2');
});

test('a layer whose commit the mirror no longer has is passed over', async () => {
  const at = await makeBench(makeRepo(FILES), POLICY);
  await at.prepare();
  at.repo.git('commit', '-q', '--amend', '-m', 'Rewritten');
  at.bench.repository = await openRepository({ repo: at.repo.dir, mirror: join(tempDir(), 'mirror.git') });
  expect(await sh(await at.open(await at.prepare()), 'git log --format=%s')).toBe('Rewritten');
});
