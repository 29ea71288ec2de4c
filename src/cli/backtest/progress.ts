import type { PastCommit } from '../../backtest/commits.js';
import type { Stage } from '../../backtest/grade-commit.js';
import type { CommitResult } from '../../backtest/result.js';
import { oneLine } from '../../model/text.js';
import { note, styled } from '../output.js';

const ERASE_LINE = '\r\u001b[K';

const STAGES: Record<Stage, string> = {
  parent: 'installing and running its parent',
  commit: 'grading it',
  without_code: 'grading it without its code',
};

/** On standard error: a line for each stage and each verdict. On a terminal, a stage's line is replaced by the next. */
export class Progress {
  readonly #live = process.stderr.isTTY && process.env.TERM !== 'dumb';

  constructor(private readonly commits: PastCommit[]) {}

  readonly stage = (past: PastCommit, stage: Stage): void => {
    const line = `${this.#label(past)} ${STAGES[stage]}…`;
    // A line that wraps could not be erased.
    if (this.#live) process.stderr.write(ERASE_LINE + oneLine(line, (process.stderr.columns || 80) - 1));
    else note(line);
  };

  done(result: CommitResult): void {
    this.end();
    note(styled('dim', `${this.#label(result)} ${result.verdict}`));
  }

  end(): void {
    if (this.#live) process.stderr.write(ERASE_LINE);
  }

  #label({ commit }: PastCommit): string {
    const number = this.commits.findIndex((one) => one.commit === commit) + 1;
    return `[${number}/${this.commits.length}] ${commit.slice(0, 8)}`;
  }
}
