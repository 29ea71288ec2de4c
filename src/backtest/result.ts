import type { Control, Exception, Grade, Outcome, ProvingTest } from '../model/formats.js';

/** Why a commit of the history is not graded. `shallow`: the clone lacks its parent. */
export type PassedOver = 'no_code' | 'root' | 'shallow';

export type Verdict = 'passed' | 'asked' | 'refused' | 'unrunnable';

/** How one grade ended. `outcome` is what an attempt would record. */
export interface Graded {
  outcome: Outcome;
  reason: string;
  ms: number;
  /** Absent where grading was given up. */
  grade?: Grade;
}

/** One row. docs/backtest.md describes each field, and programs rely on them. */
export interface CommitResult {
  commit: string;
  parent: string;
  subject: string;
  verdict: Verdict;
  outcome: Outcome | null;
  reason: string;
  graded_by: 'tests' | 'exit_status' | 'both' | null;
  proof: Pick<ProvingTest, 'id' | 'red'>[];
  control: Control['status'] | null;
  asks: Pick<Exception, 'kind' | 'paths'>[];
  known_failing: string[];
  without_code: (Omit<Graded, 'grade'> & { passed: boolean }) | null;
  setup_ms: number;
  plain_run_ms: number | null;
  grade_ms: number | null;
  logs: string | null;
}

export type Summary = Record<Verdict | 'commits' | 'passed_without_code', number>;

export function summaryOf(results: CommitResult[]): Summary {
  const count = (wanted: Verdict): number => results.filter(({ verdict }) => verdict === wanted).length;
  return {
    commits: results.length,
    passed: count('passed'),
    asked: count('asked'),
    refused: count('refused'),
    unrunnable: count('unrunnable'),
    passed_without_code: results.filter(({ without_code }) => without_code?.passed).length,
  };
}

/** An attempt waits for the owner where there is something to accept, or no proof. Any other failure is the worker's. */
export function verdictOf({ outcome, grade }: Graded): Verdict {
  if (outcome === 'passed') return 'passed';
  return outcome === 'unproven' || grade?.obstacle?.exceptions ? 'asked' : 'refused';
}
