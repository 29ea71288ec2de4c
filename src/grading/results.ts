import bytes from 'bytes';
import type { SuiteRun, TestRun } from '../model/formats.js';
import { parseReports } from '../runners/reports/parse.js';
import { type Report, SEPARATOR, stableName, type TestCase } from '../runners/reports/report.js';
import type { ReadEvidence } from './context.js';

/** For all the reports of one suite together. */
export const MAX_REPORT_BYTES = 64 * 2 ** 20;

export interface SuiteResult extends Report {
  run: SuiteRun;
}

const parsed = new WeakMap<TestRun, Promise<SuiteResult[]>>();

export async function testResults(run: TestRun, read: ReadEvidence): Promise<TestCase[]> {
  const suites = await suiteResults(run, read);
  // `flatMap` copies an item at a time, which takes long for a large report.
  return ([] as TestCase[]).concat(...suites.map(({ cases }) => cases));
}

/** Where several suites give reports, ids start with the suite's name. */
export function suiteResults(run: TestRun, read: ReadEvidence): Promise<SuiteResult[]> {
  const several = run.suites.filter(({ format }) => format !== 'exit-code').length > 1;
  const resultOf = async (suite: SuiteRun): Promise<SuiteResult> => {
    const prefix = several ? stableName(suite.name) + SEPARATOR : '';
    return { run: suite, ...(await readReports(suite, read, prefix)) };
  };
  const results = parsed.get(run) ?? Promise.all(run.suites.map(resultOf));
  parsed.set(run, results);
  return results;
}

async function readReports(
  { format, reader = 'generic@1', reports, stopped }: SuiteRun,
  read: ReadEvidence,
  prefix: string,
): Promise<Report> {
  if (format === 'exit-code') return { cases: [] };
  if (stopped === 'outputs') return { cases: [], problem: `is larger than the limit of ${bytes(MAX_REPORT_BYTES)}` };
  if (reports.length === 0) return { cases: [], problem: 'is missing' };
  const contents: Buffer[] = [];
  for (const path of reports) contents.push(await read(path));
  return parseReports({ reader, format, contents, prefix });
}
