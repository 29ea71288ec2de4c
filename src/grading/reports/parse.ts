import { type PackedList, packList, unpackList } from '../../host/slices.js';
import { offThread } from '../../host/worker-threads.js';
import { type Report, ReportQuota, type TestCase } from './report.js';

/** TAP, the slower format, takes some tens of milliseconds at this size. */
const MAX_INLINE_BYTES = 64 * 1024;

export interface ReportFiles {
  format: 'junit' | 'tap';
  contents: Uint8Array[];
  /** Put before each id. */
  prefix: string;
}

/** The reports of one suite, as one. Large ones are parsed on a worker thread. */
export async function parseReports(files: ReportFiles): Promise<Report> {
  if (files.contents.reduce((sum, { length }) => sum + length, 0) <= MAX_INLINE_BYTES) return parse(files);
  const { cases, problem } = await offThread('grading/reports/parse.js', parseAndPack, files);
  return { cases: await unpackList(cases), problem };
}

export async function parseAndPack(files: ReportFiles): Promise<{ cases: PackedList<TestCase>; problem?: string }> {
  const { cases, problem } = await parse(files);
  return { cases: await packList(cases), problem };
}

async function parse({ format, contents, prefix }: ReportFiles): Promise<Report> {
  const read = format === 'tap' ? (await import('./tap.js')).readTap : (await import('./junit.js')).readJunit;
  const quota = new ReportQuota();
  const parts = contents.map((content): Report => {
    const text = new TextDecoder().decode(content);
    return text.trim() ? read(text, quota) : { cases: [], problem: 'is empty' };
  });
  return {
    cases: parts.flatMap(({ cases }) => cases).map((one) => ({ ...one, id: prefix + one.id })),
    problem: parts.find(({ problem }) => problem)?.problem,
  };
}
