import { type PackedList, packList, unpackList } from '../../host/slices.js';
import { offThread } from '../../host/worker-threads.js';
import { EnvironmentError } from '../../model/errors.js';
import { RUNNERS } from '../index.js';
import type { PresetName } from '../runner.js';
import { BeyondLimit, type Report, ReportQuota, type TestCase } from './report.js';

/** TAP, the slower format, takes some tens of milliseconds at this size. */
const MAX_INLINE_BYTES = 64 * 1024;

export interface ReportFiles {
  /** As `go@1`. */
  reader: string;
  format: string;
  contents: Uint8Array[];
  /** Put before each id. */
  prefix: string;
}

/** The reports of one suite, as one. Large ones are parsed on a worker thread. */
export async function parseReports(files: ReportFiles): Promise<Report> {
  if (files.contents.reduce((sum, { length }) => sum + length, 0) <= MAX_INLINE_BYTES) return parse(files);
  const { cases, problem } = await offThread('runners/reports/parse.js', parseAndPack, files);
  return { cases: await unpackList(cases), problem };
}

export async function parseAndPack(files: ReportFiles): Promise<{ cases: PackedList<TestCase>; problem?: string }> {
  const { cases, problem } = await parse(files);
  return { cases: await packList(cases), problem };
}

async function parse({ reader, format, contents, prefix }: ReportFiles): Promise<Report> {
  const [preset, version] = reader.split('@');
  const read = RUNNERS[preset as PresetName]?.readers[Number(version) - 1];
  if (!read) throw new EnvironmentError(`This Relay has no report reader ${reader}.`, { fix: 'Upgrade Relay.' });
  const quota = new ReportQuota();
  const parts: Report[] = [];
  try {
    for (const content of contents) {
      const text = new TextDecoder().decode(content);
      parts.push(text.trim() ? await read(text, quota, format) : { cases: [], problem: 'is empty' });
    }
  } catch (error) {
    if (!(error instanceof BeyondLimit)) throw error;
    return { cases: [], problem: error.message };
  }
  return {
    cases: parts.flatMap(({ cases }) => cases).map((one) => ({ ...one, id: prefix + one.id })),
    problem: parts.find(({ problem }) => problem)?.problem,
  };
}
