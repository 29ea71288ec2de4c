import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { RUNNERS } from '../../src/runners/index.js';
import { parseReports } from '../../src/runners/reports/parse.js';

const SAMPLES = join(import.meta.dirname, '../fixtures/reports');
/** `generic@1` is held by the evidence of format 1. */
const READERS = Object.entries(RUNNERS)
  .flatMap(([name, { readers, report }]) => readers.map((_, index) => [`${name}@${index + 1}`, report]))
  .filter(([reader]) => reader !== 'generic@1');

// Evidence is read by these for ever. Never change a released reader's `cases.txt`: add a reader, and a folder for it.
test.for(READERS)('%s reads a real report as it always has', async ([reader, format]) => {
  const dir = join(SAMPLES, reader);
  const files = readdirSync(dir).filter((name) => name !== 'cases.txt');
  const contents = files.sort().map((name) => readFileSync(join(dir, name)));
  const { cases, problem } = await parseReports({ reader, format, contents, prefix: '' });
  const lines = cases.map(({ id, status, standIn, isSetUp, file }) =>
    [status, id, standIn, isSetUp && 'set-up', file && 'file'].filter(Boolean).join('\t'),
  );
  expect([problem, `${lines.join('\n')}\n`]).toEqual([undefined, readFileSync(join(dir, 'cases.txt'), 'utf8')]);
});

test('a reader of a later release is named', async () => {
  const parsing = parseReports({ reader: 'mocha@99', format: 'junit', contents: [], prefix: '' });
  await expect(parsing).rejects.toThrow('This Relay has no report reader mocha@99.');
});
