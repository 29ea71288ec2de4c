import bytes from 'bytes';
import type { SuiteRun, TestRun } from '../model/formats.js';
import type { ReadEvidence } from './context.js';
import { type Report, ReportQuota, SEPARATOR, type Status, stableName, type TestCase } from './reports/report.js';

/** For all the reports of one suite together. */
export const MAX_REPORT_BYTES = 64 * 2 ** 20;

export interface SuiteResult extends Report {
  run: SuiteRun;
}

const parsed = new WeakMap<TestRun, Promise<SuiteResult[]>>();

export async function testResults(run: TestRun, read: ReadEvidence): Promise<{ id: string; status: Status }[]> {
  return casesOf(await suiteResults(run, read)).map(({ id, status }) => ({ id, status }));
}

export function casesOf(results: SuiteResult[]): TestCase[] {
  return results.flatMap(({ cases }) => cases);
}

/** Where several suites give reports, ids start with the suite's name. */
export function suiteResults(run: TestRun, read: ReadEvidence): Promise<SuiteResult[]> {
  const several = run.suites.filter(({ format }) => format !== 'exit-code').length > 1;
  const resultOf = async (suite: SuiteRun): Promise<SuiteResult> => {
    const { cases, problem } = await readReports(suite, read);
    const prefix = several ? stableName(suite.name) + SEPARATOR : '';
    return { run: suite, problem, cases: cases.map((one) => ({ ...one, id: prefix + one.id })) };
  };
  const results = parsed.get(run) ?? Promise.all(run.suites.map(resultOf));
  parsed.set(run, results);
  return results;
}

async function readReports({ format, reports, stopped }: SuiteRun, read: ReadEvidence): Promise<Report> {
  if (format === 'exit-code') return { cases: [] };
  if (stopped === 'outputs') return { cases: [], problem: `is larger than the limit of ${bytes(MAX_REPORT_BYTES)}` };
  if (reports.length === 0) return { cases: [], problem: 'is missing' };
  const parse =
    format === 'tap' ? (await import('./reports/tap.js')).readTap : (await import('./reports/junit.js')).readJunit;
  const parts: Report[] = [];
  const quota = new ReportQuota();
  for (const path of reports) {
    const text = new TextDecoder().decode(await read(path));
    parts.push(text.trim() ? parse(text, quota) : { cases: [], problem: 'is empty' });
  }
  return { cases: parts.flatMap(({ cases }) => cases), problem: parts.find(({ problem }) => problem)?.problem };
}
