import { type FinalResults, Parser, type Result } from 'tap-parser';
import { messageOf } from '../../model/errors.js';
import { oneLine } from '../../model/text.js';
import { idOf, MAX_DEPTH, MAX_DETAIL, type Report, SEPARATOR, scriptNamed, type TestCase } from './report.js';

/** tape names its assertions, and gives the test's own name in a comment above them. */
const TAPE_START = /^TAP version 13\n# (?!Subtest)/m;
const MAX_LINE = 4096;

export function readTap(text: string): Report {
  const lines = text.split(/\r\n|[\n\r\u2028\u2029]/);
  const parser = new Parser();
  const problems: string[] = [];
  const cases = collect(parser, problems, TAPE_START.test(lines.join('\n')));
  try {
    // Line by line and shortened, which keeps the parser's cost linear.
    for (const line of lines) parser.write(`${line.slice(0, MAX_LINE)}\n`);
    parser.end();
  } catch (error) {
    problems.unshift(`is not TAP (${oneLine(messageOf(error))})`);
  }
  return { cases, ...(problems[0] && { problem: problems[0] }) };
}

/** The list is filled as the parser is fed. */
function collect(parser: Parser, problems: string[], groupByComment: boolean): TestCase[] {
  if (parser.level > MAX_DEPTH) throw new Error(`it nests deeper than ${MAX_DEPTH} levels`);
  const cases: TestCase[] = [];
  let group = '';
  let children: TestCase[] = [];
  const adopt = (name: string): void => {
    for (const child of children) cases.push({ ...child, id: idOf([name]) + SEPARATOR + child.id, file: undefined });
    children = [];
  };
  parser.on('comment', (comment: string) => {
    if (groupByComment) group = comment.replace(/^\s*# ?/, '');
  });
  parser.on('child', (child: Parser) => {
    adopt('');
    children = collect(child, problems, false);
  });
  parser.on('assert', (point: Result) => {
    const own = toCase(point, group);
    if (own.status === 'skipped') children = children.map((child) => ({ ...child, status: 'skipped' }));
    // A point that closes subtests only sums them up, unless it fails where none of them did.
    const explained =
      own.status === 'failed' ? children.some(({ status }) => status === 'failed') : children.length > 0;
    adopt(point.name);
    if (!explained) cases.push(own);
  });
  parser.on('complete', (results: FinalResults) => {
    adopt('');
    const problem = problemIn(parser, results);
    if (problem) problems.push(problem);
  });
  return cases;
}

function toCase({ name, ok, skip, todo, diag }: Result, group: string): TestCase {
  const file = group ? undefined : scriptNamed(name);
  const named = { id: idOf([group, name]), ...(file && { file }) };
  if (todo || (skip && ok)) return { ...named, status: 'skipped' };
  if (ok) return { ...named, status: 'passed' };
  const detail = diag ? JSON.stringify(diag, null, 1).slice(0, MAX_DETAIL) : undefined;
  // tape names these after what went wrong.
  const mishap = diag?.operator === 'error' || diag?.operator === 'fail';
  return { ...named, status: 'failed', detail, ...(mishap && { standIn: 'error' }) };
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
