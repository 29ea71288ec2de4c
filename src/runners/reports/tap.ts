import { type FinalResults, Parser, type Result } from 'tap-parser';
import { messageOf } from '../../model/errors.js';
import { oneLine } from '../../model/text.js';
import {
  BeyondLimit,
  checkDepth,
  idOf,
  type Report,
  ReportQuota,
  SEPARATOR,
  scriptNamed,
  stableName,
  type TestCase,
} from './report.js';
import { tapLines } from './tap-lines.js';

/** What one runner means by its TAP. */
export interface TapQuirks {
  /** Whether a comment names the group of the results below it. */
  groupsByComment?(text: string): boolean;
  /** Mends a result, before it is put under the subtests that hold it. */
  toCase?(result: TestCase): TestCase;
}

const VERSION = /^TAP version \d+$/;
const POINT = /^(?:not )?ok\b/;
const MAX_DOCUMENTS = 50_000;

interface Reading {
  quirks: TapQuirks;
  quota: ReportQuota;
  details: string[];
  problems: string[];
}

/** A loop over test files prints one document after another. Each must be whole. */
export function readTap(text: string, quirks: TapQuirks, quota = new ReportQuota()): Report {
  const reading: Reading = { quirks, quota, details: [], problems: [] };
  const groupByComment = quirks.groupsByComment?.(text) ?? false;
  const documents: TestCase[][] = [];
  const begin = (): Parser => {
    const parser = new Parser();
    documents.push(collect(parser, reading, groupByComment));
    return parser;
  };
  try {
    let parser = begin();
    // The parser counts a result only once it knows that no details follow.
    let hasResult = false;
    for (const line of tapLines(text, reading.details)) {
      if (VERSION.test(line) && (hasResult || parser.planStart !== -1)) {
        if (documents.length >= MAX_DOCUMENTS)
          throw new BeyondLimit(`holds more than the limit of ${MAX_DOCUMENTS} documents`);
        parser.end();
        parser = begin();
        hasResult = false;
      }
      hasResult ||= POINT.test(line);
      parser.write(`${line}\n`);
    }
    parser.end();
  } catch (error) {
    if (error instanceof BeyondLimit) return { cases: [], problem: error.message };
    reading.problems.unshift(`is not TAP (${oneLine(messageOf(error))})`);
  }
  return { cases: documents.flat(), ...(reading.problems[0] && { problem: reading.problems[0] }) };
}

/** The list is filled as the parser is fed. */
function collect(parser: Parser, reading: Reading, groupByComment: boolean): TestCase[] {
  const { quirks, quota, details, problems } = reading;
  checkDepth(parser.level);
  const cases: TestCase[] = [];
  let group = '';
  let children: TestCase[] = [];
  const adopt = (name: string): void => {
    if (children.length === 0) return;
    const prefix = idOf('', name) + SEPARATOR;
    for (const child of children) {
      quota.spell(prefix);
      cases.push({ ...child, id: prefix + child.id, file: undefined });
    }
    children = [];
  };
  parser.on('comment', (comment: string) => {
    if (groupByComment) group = stableName(comment.replace(/^\s*# ?/, ''));
  });
  // The parser takes a result that follows the closing plan for mere output.
  parser.on('extra', (line: string) => {
    if (problems.length === 0 && parser.planStart !== -1 && POINT.test(line))
      problems.push('has results after its plan');
  });
  parser.on('child', (child: Parser) => {
    adopt('');
    children = collect(child, reading, false);
  });
  parser.on('assert', (point: Result) => {
    const plain = toCase(point, group, details[point.diag?.detail]);
    const own = quirks.toCase?.(plain) ?? plain;
    if (own.status === 'skipped') children = children.map((child) => ({ ...child, status: 'skipped' }));
    // A point that closes subtests only sums them up, unless it fails where none of them did.
    const explained =
      own.status === 'failed' ? children.some(({ status }) => status === 'failed') : children.length > 0;
    adopt(point.name);
    if (!explained) cases.push(quota.take(own));
  });
  parser.on('complete', (results: FinalResults) => {
    adopt('');
    const problem = problemIn(parser, results);
    if (problem) problems.push(problem);
  });
  return cases;
}

function toCase({ name, ok, skip, todo }: Result, group: string, detail: string | undefined): TestCase {
  const file = group ? undefined : scriptNamed(name);
  const named = { id: idOf(group, name), ...(file && { file }) };
  if (todo || (skip && ok)) return { ...named, status: 'skipped' };
  return ok ? { ...named, status: 'passed' } : { ...named, status: 'failed', detail };
}

function problemIn(parser: Parser, { bailout, count, failures }: FinalResults): string | undefined {
  if (bailout) return `bails out${typeof bailout === 'string' ? ` (${oneLine(bailout)})` : ''}`;
  if (parser.planStart === -1 || parser.syntheticPlan) {
    return parser.level > 0 && count === 0 ? undefined : 'has no plan, so the run was cut short';
  }
  const planned = Math.max(0, parser.planEnd - parser.planStart + 1);
  if (planned !== count) return `plans ${planned} tests but holds ${count}`;
  const error = failures.find(({ tapError }) => tapError)?.tapError;
  return error ? `is not valid TAP (${oneLine(String(error))})` : undefined;
}
