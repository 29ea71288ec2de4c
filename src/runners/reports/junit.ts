import { SaxesParser } from 'saxes';
import { messageOf } from '../../model/errors.js';
import { oneLine } from '../../model/text.js';
import { BeyondLimit, below, checkDepth, MAX_DETAIL, type Report, ReportQuota, type TestCase } from './report.js';

/** A `testcase` element. */
export interface JunitCase {
  name: string;
  classname: string;
  status: string;
  /** The names of the `testsuite` elements around it, as an id. */
  suite: string;
  /** The text of its `failure` or `error`. */
  failure?: string;
  /** The attributes of its `skipped`. */
  skipped?: Record<string, string | undefined>;
}

/** What one runner means by its JUnit. */
export interface JunitQuirks {
  toCase(element: JunitCase): TestCase;
  /** Mends the name of a suite or a case. */
  unescape?(name: string): string;
  /** Cases to add, from the comments below the root and how many cases and suites have failed. */
  more?(comments: string[], failed: number): TestCase[];
}

/** Runners copy terminal output into reports, though XML allows no control characters. */
const NOT_XML = /(?![\t\n\r])\p{Cc}|[\ufffe\uffff]|&#(?:x0*(?:[0-8bcef]|1[0-9a-f])|0*(?:[0-8]|1[124-9]|2\d|3[01]));/giu;

/** Only `testcase` elements count: the totals that a report claims can add a failure, never a pass. */
export function readJunit(text: string, quirks: JunitQuirks, quota = new ReportQuota()): Report {
  const { unescape: named = (name: string): string => name } = quirks;
  const comments: string[] = [];
  const cases: TestCase[] = [];
  const elements: string[] = [];
  const suites: { id: string; failedBefore: number }[] = [];
  const failed = { cases: 0, suites: 0 };
  let open: JunitCase | undefined;
  const parser = new SaxesParser();
  const note = (more: string): void => {
    if (open?.failure === undefined || open.failure.length >= MAX_DETAIL || !isFailure(elements.at(-1))) return;
    open.failure = `${open.failure}\n${more.slice(0, MAX_DETAIL)}`.trim().slice(0, MAX_DETAIL);
  };
  parser.on('opentag', ({ name, attributes }) => {
    if (elements.length === 0 && !/^testsuites?$/.test(name)) throw new Error(`its root is <${name}>`);
    checkDepth(elements.push(name));
    if (name === 'testcase') {
      if (open) throw new Error('a testcase lies within another');
      const { classname = '', status = '' } = attributes;
      open = { name: named(attributes.name ?? ''), classname, status, suite: suites.at(-1)?.id ?? '' };
    } else if (name === 'testsuite') {
      suites.push({ id: below(suites.at(-1)?.id ?? '', named(attributes.name ?? '')), failedBefore: failed.cases });
    } else if (open && name === 'skipped') open.skipped = attributes;
    else if (open && isFailure(name)) {
      open.failure ??= '';
      note(attributes.message ?? '');
    }
  });
  parser.on('text', note);
  parser.on('cdata', note);
  parser.on('comment', (comment) => {
    if (elements.length === 1) comments.push(comment);
  });
  parser.on('closetag', ({ name }) => {
    elements.pop();
    if (name === 'testsuite' && suites.pop()?.failedBefore !== failed.cases) failed.suites += 1;
    if (name !== 'testcase' || !open) return;
    const one = quota.take(quirks.toCase(open));
    if (one.status === 'failed') failed.cases += 1;
    cases.push(one);
    open = undefined;
  });
  try {
    parser.write(text.trimStart().replace(NOT_XML, '\ufffd')).close();
  } catch (error) {
    if (error instanceof BeyondLimit) return { cases: [], problem: error.message };
    return { cases, problem: `is not JUnit XML (${oneLine(messageOf(error))})` };
  }
  return { cases: cases.concat(quirks.more?.(comments, failed.cases + failed.suites) ?? []) };
}

function isFailure(element: string | undefined): boolean {
  return element === 'failure' || element === 'error';
}
