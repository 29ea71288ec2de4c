import type { EvidenceFolder } from '../evidence/folder.js';
import type { StepTiming } from '../model/formats.js';
import { specSubject } from '../model/journal.js';
import type { EventOf } from '../model/spec-events.js';
import type { Store } from '../store/store.js';

/**
 * An attempt's journalled steps. The attempt is ordinary code that runs from the top each time it is resumed: a finished
 * step gives its stored result, and the first unfinished one runs. So a step's work must be harmless to repeat.
 */
export class Steps {
  readonly timings: StepTiming[] = [];
  readonly #results = new Map<string, unknown>();
  readonly #started = new Map<string, string>();

  constructor(
    private readonly store: Store,
    private readonly spec: string,
    private readonly attempt: number,
    private readonly evidence: EvidenceFolder,
    private readonly signal: AbortSignal,
  ) {
    const subject = specSubject(spec);
    const after = store.last({ subject, type: 'attempt_started' })?.seq;
    for (const { type, at, data } of store.entries<EventOf<'step_finished'>>({ subject, after })) {
      if (type === 'step_started') this.#started.set(data.step, at);
      if (type === 'step_finished') this.#finished(data.step, data.result, at);
    }
  }

  /** `work` is told whether it was begun before. Its result is JSON. */
  async run<T>(step: string, work: (again: boolean) => Promise<T>): Promise<T> {
    if (this.#results.has(step)) return this.#results.get(step) as T;
    this.signal.throwIfAborted();
    const { store, spec, attempt } = this;
    const again = this.#started.has(step);
    this.#started.set(step, store.apply(spec, { type: 'step_started', attempt, step })?.updated_at as string);
    const result: T = JSON.parse(this.evidence.redact(JSON.stringify(await work(again))));
    // The files that a step leaves are on disk before the journal says that it is done.
    await this.evidence.sync();
    this.#finished(
      step,
      result,
      store.apply(spec, { type: 'step_finished', attempt, step, result })?.updated_at as string,
    );
    return result;
  }

  get begun(): boolean {
    return this.#started.size > 0;
  }

  resultOf<T>(step: string): T | undefined {
    return this.#results.get(step) as T | undefined;
  }

  #finished(name: string, result: unknown, finished_at: string): void {
    this.#results.set(name, result);
    this.timings.push({ name, started_at: this.#started.get(name) ?? finished_at, finished_at });
  }
}
