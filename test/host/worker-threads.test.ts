import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test, vi } from 'vitest';
import { openEvidence } from '../../src/evidence/folder.js';
import { findSecrets } from '../../src/evidence/secret-scanner.js';
import { packagePath } from '../../src/host/package.js';
import { flatMapInSlices } from '../../src/host/slices.js';
import { offThread } from '../../src/host/worker-threads.js';
import { sha256 } from '../../src/model/digest.js';
import { parseReports } from '../../src/runners/reports/parse.js';
import { tempDir } from '../support/temp.js';

vi.mock('../../src/host/worker-threads.js', { spy: true });

/** The result, and whether a worker thread gave it. */
async function placed<T>(work: () => Promise<T>): Promise<[T, string]> {
  vi.mocked(offThread).mockClear();
  return [await work(), vi.mocked(offThread).mock.calls.length > 0 ? 'worker' : 'inline'];
}

test.for([
  [3, 'inline'],
  [9000, 'worker'],
] as const)('a report of %i cases is parsed %s, whole and in order', async ([count, place]) => {
  const names = Array.from({ length: count }, (_, n) => `case ${n}`);
  const xml = `<testsuite>${names.map((name) => `<testcase name="${name}"/>`).join('')}</testsuite>`;
  const files = {
    reader: 'generic@1',
    format: 'junit' as const,
    contents: [Buffer.from(xml), Buffer.from('\n')],
    prefix: 'unit > ',
  };
  const [{ cases, problem }, where] = await placed(() => parseReports(files));
  expect([cases.map(({ id }) => id), problem, where]).toEqual([
    names.map((name) => `unit > ${name}`),
    'is empty',
    place,
  ]);
});

test.for([
  [10, 'inline'],
  [40_000, 'worker'],
] as const)('a file of %i lines is scanned %s', async ([lines, place]) => {
  const text = '\n'.repeat(lines) + ['ghp', 'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx'].join('_');
  expect(await placed(() => findSecrets('a', text))).toEqual([[{ path: 'a', line: lines + 1, kind: 'github' }], place]);
});

test.for([
  [100, 'inline'],
  [5 * 2 ** 20 - 4, 'worker'],
] as const)('evidence of %i bytes is masked, and hashed %s', async ([bytes, place]) => {
  const evidence = openEvidence(tempDir(), ['made-up-secret']);
  await evidence.write('log', `${'x'.repeat(bytes)}made-up-secret.`);
  expect(await placed(() => evidence.hashes())).toEqual([{ log: sha256(`${'x'.repeat(bytes)}[redacted].`) }, place]);
});

test('other work gets a turn in the middle of a long list', async () => {
  let turned = false;
  setImmediate(() => {
    turned = true;
  });
  const seen = await flatMapInSlices(Array(5000), () => turned);
  expect([seen.length, seen[0], seen.at(-1)]).toEqual([5000, false, true]);
});

test('a process waits for its tasks, meets their errors, and is not kept alive by an idle thread', async () => {
  const script = `import { offThread } from './host/worker-threads.js';
import { hashFile } from './evidence/hashes.js';
await offThread('evidence/hashes.js', hashFile, process.argv[1]).catch(({ message }) => console.log(message));
console.log(await offThread('evidence/hashes.js', hashFile, '/dev/null'));
process.on('beforeExit', () => console.log('threads', process.report.getReport().workers.length));`;
  const args = ['--input-type=module', '-e', script, join(tempDir(), 'absent')];
  const { stdout } = await execa(process.execPath, args, { cwd: packagePath('dist'), lines: true });
  expect(stdout).toEqual([expect.stringContaining('ENOENT'), sha256(''), 'threads 1']);
});
