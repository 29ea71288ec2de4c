import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { openEvidence } from '../../src/evidence/folder.js';
import { cachedRun } from '../../src/grading/cache.js';
import { suitesPlan } from '../../src/grading/plans.js';
import { testResults } from '../../src/grading/results.js';
import { damageInLayers } from '../support/damage.js';
import { makeOwner } from '../support/owner.js';
import { makeRepo } from '../support/repo.js';
import { tempDir } from '../support/temp.js';
import { makeBench } from '../support/workbench.js';

test('a cached run is made again, however its entry is damaged', async () => {
  const suites = [
    { name: 'tests', folder: '', reports: [], test: "printf '1..1\\nok 1 - adds\\n'", report: 'tap' as const },
  ];
  const at = await makeBench(makeRepo(), { suites });
  const prepared = await at.prepare();
  const opened = vi.spyOn(at.bench.driver, 'open');
  const run = async () => {
    const evidence = openEvidence(tempDir(), []);
    const context = { bench: at.bench, prepared, evidence, id: 'base', signal: new AbortController().signal };
    const found = await cachedRun(context, suitesPlan('base', prepared.base));
    expect(await testResults(found, (path) => evidence.read(path))).toMatchObject([{ id: 'adds', status: 'passed' }]);
    return { ...found, ms: undefined };
  };
  const first = await run();
  expect([await run(), opened.mock.calls.length]).toEqual([first, 1]);

  const cache = join(at.bench.cacheDir, 'test-runs');
  const entry = join(cache, readdirSync(cache)[0]);
  const record = join(entry, 'entry.json');
  const harms = [
    ...['{}', 'null', '{"sha256":{}}'].map((text) => () => writeFileSync(record, text)),
    () => writeFileSync(record, readFileSync(record, 'utf8').replace('"exit_code":0', '"exit_code":1')),
    ...readdirSync(entry).map((name) => () => rmSync(join(entry, name))),
  ];
  for (const [index, harm] of harms.entries()) {
    harm();
    expect([await run(), opened.mock.calls.length]).toEqual([first, index + 2]);
  }
});

test('a worker is not blamed for a file that a cached layer has lost', async () => {
  const owner = await makeOwner();
  await owner.approve({ id: 'first' });
  await owner.runUntilIdle();
  damageInLayers(join(owner.home, 'sandboxes'), 'add.test.js', 'rm "$1"');
  await owner.approve();
  await owner.runUntilIdle();
  expect(owner.result()).toMatchObject({ outcome: 'passed', reason: expect.stringContaining('1 test passed') });
});
