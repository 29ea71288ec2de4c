import { SEARCH_LIMIT, type Selection } from '../../backtest/commits.js';
import { type CommitResult, summaryOf } from '../../backtest/result.js';
import type { Outcome } from '../../model/formats.js';
import { counted, listed, oneLine } from '../../model/text.js';
import { print, type Span, type Styled, styled } from '../output.js';

const COLOURS = { passed: 'green', asked: 'yellow', refused: 'red', unrunnable: 'magenta' } as const;
const LOUD: Styled['style'] = ['bold', 'red'];
const HEADER = ['COMMIT', 'VERDICT', 'WITHOUT CODE', 'GRADE', 'PLAIN RUN', 'SUBJECT'];
const INDENT = ' '.repeat(10);

const WITHOUT_CODE: Partial<Record<Outcome, string>> = {
  passed: 'PASSED',
  tests_failed: 'tests fail',
  unproven: 'no proof',
  no_change: 'nothing left',
  timeout: 'hangs',
};

const GRADED_BY = {
  tests: 'Graded test by test.',
  exit_status: 'Graded only by exit status, which is weaker.',
  both: 'Graded test by test, but some suites only by exit status.',
};

export function printResults(selection: Selection, results: CommitResult[], kept: string | undefined): void {
  if (results.length > 0) printRows(results);
  for (const line of selectionNotes(selection, results.length)) print(line);
  if (results.length === 0) return;
  const { commits, passed, asked, refused, unrunnable, passed_without_code: hollow } = summaryOf(results);
  const ways = new Set(results.flatMap(({ graded_by }) => (graded_by ? GRADED_BY[graded_by] : [])));
  if (ways.size > 0)
    print([...ways, 'Times leave out setup, and the mutants that an attempt runs for its reviewer.'].join(' '));
  if (kept) print(`The logs and reports are in ${kept}.`);
  else if (refused + unrunnable + hollow > 0) print('To see the logs of one: relay backtest COMMIT --keep DIR');
  const counts = `${passed} passed, ${asked} would have asked you, ${refused} refused, ${unrunnable} unrunnable`;
  print(
    styled('bold', `${counted(commits, 'commit')}: ${counts}. `),
    hollow > 0
      ? styled(LOUD, `${hollow} PASSED WITHOUT ${hollow === 1 ? 'ITS' : 'THEIR'} CODE.`)
      : styled('bold', unrunnable < commits ? 'None passed without its code.' : 'Nothing could be graded.'),
  );
}

/** Reasons are too long for a column, so they go under their row. */
function printRows(results: CommitResult[]): void {
  const rows = results.map(cellsOf);
  const widths = HEADER.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column]?.length ?? 0)));
  const taken = widths.slice(0, -1).reduce((sum, width) => sum + width + 2, 0);
  const room = Math.max(20, (process.stdout.columns || 120) - taken);
  const padded = (row: string[]): string[] =>
    row.map((cell, column) => (column < row.length - 1 ? cell.padEnd((widths[column] ?? 0) + 2) : oneLine(cell, room)));
  print(styled('bold', padded(HEADER).join('')));
  for (const result of results) {
    const [commit = '', verdict = '', without = '', ...rest] = padded(cellsOf(result));
    const loud = result.without_code?.passed ? styled(LOUD, without) : without;
    print(commit, styled(COLOURS[result.verdict], verdict), loud, ...rest);
    for (const line of detailsOf(result)) print(INDENT, line);
  }
  print();
}

function cellsOf({ commit, verdict, without_code, grade_ms, plain_run_ms, subject }: CommitResult): string[] {
  const times = grade_ms !== null && plain_run_ms ? ` (${(grade_ms / plain_run_ms).toFixed(1)}x)` : '';
  const without = without_code ? (WITHOUT_CODE[without_code.outcome] ?? 'refused') : '-';
  return [commit.slice(0, 8), verdict, without, seconds(grade_ms) + times, seconds(plain_run_ms), subject];
}

function detailsOf(result: CommitResult): Span[] {
  const { known_failing: known, without_code: without } = result;
  const excused =
    known.length > 0 ? `Taken as known_failing, since they fail on the parent too: ${listed(known, 3)}.` : '';
  const alarm = without?.passed ? `PASSED WITHOUT ITS CODE. ${without.reason}` : '';
  return [...wrapped(why(result)), ...wrapped(excused), ...wrapped(alarm).map((line) => styled(LOUD, line))];
}

/** The attempt's own reason, but for a proven pass, of which that says more than a table needs. */
function why({ verdict, reason, proof, control }: CommitResult): string {
  if (verdict === 'unrunnable') return `Its parent cannot be run. ${reason}`;
  const [first] = proof;
  if (verdict !== 'passed' || !first) return reason;
  const others = proof.length > 1 ? ' and others' : '';
  return `Went from red to green: ${oneLine(first.id)}${others}.${control === 'none' ? ' No control could be built.' : ''}`;
}

/** A terminal would break the line at its edge, and lose the indent. Elsewhere it stays whole, for `grep`. */
function wrapped(text: string): string[] {
  const line = oneLine(text, 2000);
  const width = (process.stdout.columns ?? 0) - INDENT.length;
  if (width < 20) return line ? [line] : [];
  return line.match(new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S+`, 'gu')) ?? [];
}

function selectionNotes({ commits, passedOver, hitSearchLimit }: Selection, graded: number): string[] {
  const noCode = passedOver.filter(({ why }) => why === 'no_code').length;
  const at = (wanted: string): string | undefined => passedOver.find(({ why }) => why === wanted)?.commit.slice(0, 8);
  return [
    commits.length === 0 && 'There is no commit to grade.',
    graded < commits.length && `Stopped after ${graded} of ${counted(commits.length, 'commit')}.`,
    noCode > 0 && `Passed over ${counted(noCode, 'commit')} that changed no code.`,
    hitSearchLimit &&
      `The search ended after ${SEARCH_LIMIT} such commits in a row. Give a range to look further back.`,
    at('root') && `${at('root')} is the first commit, and has no parent to be graded on.`,
    at('shallow') && `This shallow clone lacks the parent of ${at('shallow')}. For more, run: git fetch --unshallow`,
  ].filter((line): line is string => Boolean(line));
}

function seconds(ms: number | null): string {
  return ms === null ? '-' : `${(ms / 1000).toFixed(ms < 10_000 ? 1 : 0)} s`;
}
