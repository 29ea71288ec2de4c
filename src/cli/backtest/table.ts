import { SEARCH_LIMIT, type Selection } from '../../backtest/commits.js';
import { type CommitResult, summaryOf, type Verdict } from '../../backtest/result.js';
import type { Outcome } from '../../model/formats.js';
import { counted, listed, oneLine } from '../../model/text.js';
import { print, type Span, styled } from '../output.js';

const COLOURS = { passed: 'green', asked: 'yellow', refused: 'red', unrunnable: 'magenta' } as const;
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
      ? styled(['bold', 'red'], `${hollow} PASSED WITHOUT ${hollow === 1 ? 'ITS' : 'THEIR'} CODE.`)
      : styled('bold', unrunnable < commits ? 'None passed without its code.' : 'Nothing could be graded.'),
  );
}

/** Reasons are too long for a column, so they go under their row. */
function printRows(results: CommitResult[]): void {
  const rows = results.map(cellsOf);
  const widths = HEADER.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column]?.length ?? 0)));
  const padded = (row: string[]): string[] =>
    row.map((cell, column) => (column < row.length - 1 ? cell.padEnd((widths[column] ?? 0) + 2) : cell));
  print(styled('bold', padded(HEADER).join('')));
  for (const result of results) {
    const [commit = '', verdict = '', without = '', ...rest] = padded(cellsOf(result));
    const loud = result.without_code?.passed ? styled(['bold', 'red'], without) : without;
    print(commit, styled(COLOURS[result.verdict], verdict), loud, ...rest);
    for (const line of detailsOf(result)) print(INDENT, line);
  }
  print();
}

function cellsOf({ commit, verdict, without_code, grade_ms, plain_run_ms, subject }: CommitResult): string[] {
  const times = grade_ms !== null && plain_run_ms ? ` (${(grade_ms / plain_run_ms).toFixed(1)}x)` : '';
  const without = without_code ? (WITHOUT_CODE[without_code.outcome] ?? 'refused') : '-';
  return [commit.slice(0, 8), verdict, without, seconds(grade_ms) + times, seconds(plain_run_ms), oneLine(subject, 50)];
}

function detailsOf(result: CommitResult): Span[] {
  const { known_failing: known, without_code: without } = result;
  const names = listed(
    known.map((id) => oneLine(id, 100)),
    3,
  );
  return [
    oneLine(EXPLANATIONS[result.verdict](result), 2000),
    ...(known.length > 0 ? [`Taken as known_failing, since the parent fails them too: ${names}.`] : []),
    ...(without?.passed ? [styled(['bold', 'red'], `PASSED WITHOUT ITS CODE. ${oneLine(without.reason, 500)}`)] : []),
  ];
}

const EXPLANATIONS: Record<Verdict, (result: CommitResult) => string> = {
  passed: ({ reason }) => reason,
  asked: ({ reason }) => reason,
  refused: ({ reason }) => reason,
  unrunnable: ({ reason }) => `On its parent: ${reason}`,
};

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
