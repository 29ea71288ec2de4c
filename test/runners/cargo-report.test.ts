import { spawnSync } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadPreset } from '../../src/config/presets.js';
import { readJunit } from '../../src/runners/reports/junit.js';
import { plainCase } from '../../src/runners/reports/readers.js';
import { tempDir, writeFiles } from '../support/temp.js';

/** What the preset makes of this output of cargo's. Where a test's own bytes land differs from run to run. */
function reportOn(output: string): string[] {
  const dir = tempDir();
  writeFiles(dir, { output, cargo: '#!/bin/sh\ncat output\n' });
  chmodSync(join(dir, 'cargo'), 0o755);
  const env = { PATH: `${dir}:${process.env.PATH}`, RELAY_REPORT: join(dir, 'report') };
  spawnSync('sh', ['-c', loadPreset('cargo').test()], { cwd: dir, env });
  return readJunit(readFileSync(env.RELAY_REPORT, 'utf8'), { toCase: plainCase }).cases.map(
    ({ status, id }) => `${status} ${id}`,
  );
}

const running = (name: string, count: number) =>
  `     Running tests/${name}.rs (target/debug/deps/${name}-0a1b)\n\nrunning ${count} tests\n`;

test("reads cargo's results, wherever a test's own output lands", () => {
  const output = `${running('a', 6)}test after ... hello
ok
hellotest before ... ok
test within ... okhello
failures:
the latest news ... is ignored
test breaks ... helloFAILED
test panics - should panic ... ok
test slow ... ignored, takes long

failures:

---- breaks stdout ----
test quoted ... ok
test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out
    after

failures:
    breaks

test result: FAILED. 4 passed; 1 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.00s
`;
  expect(reportOn(output).map((line) => line.replace('tests/a.rs a > ', ''))).toEqual([
    'passed after',
    'passed before',
    'passed within',
    'failed breaks',
    'passed panics',
    'skipped slow',
  ]);
});

test('fails a test in which the process ends, and reads on', () => {
  const output = `${running('a', 3)}test one ... ok\ntest exits ... ${running('b', 1)}test two ... ok\n`;
  expect(reportOn(output)).toEqual([
    'passed tests/a.rs a > one',
    'failed tests/a.rs a > exits',
    'passed tests/b.rs b > two',
  ]);
});
