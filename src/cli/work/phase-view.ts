import type { JournalEvent } from '../../model/events.js';
import type { Grade, Review } from '../../model/formats.js';
import { describeSuspension } from '../../model/setback.js';
import { describeFinding } from '../../model/spec-text.js';
import { parseStep, type StepName } from '../../model/steps.js';
import { oneLine } from '../../model/text.js';
import { note, render, styled } from '../output.js';

const CLEAR_LINE = '\r\u001b[2K';
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';

/** A line for each finished step, and on a terminal, a live one for the step that is running. */
export class PhaseView {
  #running: { step: string; since: number } | undefined;
  readonly #live = process.stderr.isTTY && process.env.TERM !== 'dumb';

  show(event: JournalEvent, at: number): void {
    this.#clear();
    if (event.type === 'attempt_started') note(styled('bold', `Attempt ${event.attempt}`));
    if (event.type === 'step_started') this.#running = { step: event.step, since: at };
    if (event.type === 'step_finished') {
      const took = seconds(at - (this.#running?.since ?? at));
      note(
        `  ${event.step.padEnd(10)}`,
        styled('dim', took.padStart(7)),
        oneLine(remark(event.step, event.result)).replace(/^./, '  $&'),
      );
    }
    if (event.type === 'suspended') note(styled('yellow', `  ${oneLine(describeSuspension(event), 400)}`));
    if (event.type === 'attempt_lost') note(styled('yellow', `  ${oneLine(event.reason, 400)}`));
    if (event.type === 'attempt_finished') {
      note('  ', styled(event.passed ? 'green' : 'red', event.outcome), `: ${oneLine(event.reason, 400)}`);
    }
    if (event.type !== 'step_started' && event.type !== 'spent') this.#running = undefined;
  }

  tick(): void {
    if (!this.#live || !this.#running) return;
    const elapsed = Date.now() - this.#running.since;
    const frame = SPINNER[Math.floor(elapsed / 100) % SPINNER.length];
    const line = [
      styled('cyan', `${frame} ${this.#running.step.padEnd(10)}`),
      styled('dim', seconds(elapsed).padStart(7)),
    ];
    process.stderr.write(CLEAR_LINE + render(line, process.stderr));
  }

  close(): void {
    this.#clear();
  }

  #clear(): void {
    if (this.#live) process.stderr.write(CLEAR_LINE);
  }
}

function remark(step: StepName, result: unknown): string {
  const { phase } = parseStep(step);
  if (phase === 'grade') return (result as Grade).outcome;
  if (phase !== 'review') return '';
  const { verdict, open } = result as Review;
  return [verdict, ...open.map(describeFinding)].join('  ');
}

function seconds(milliseconds: number): string {
  return `${(milliseconds / 1000).toFixed(1)} s`;
}
