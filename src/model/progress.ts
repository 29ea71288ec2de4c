import type { Entry } from './events.js';
import type { HostContact, Round, Usage } from './formats.js';
import type { StepName, StepResult } from './steps.js';
import { NO_USAGE, totalUsage } from './usage.js';

export interface StepTimes {
  name: StepName;
  started_at: string;
  finished_at: string | null;
}

/** How far an attempt has come, by its journal entries. Resuming, sealing and showing it all read this. */
export class AttemptProgress {
  /** By role. */
  readonly cost: Record<string, Usage> = {};
  /** The size of each file that a finished step left in the evidence. */
  readonly files: Record<string, number> = {};
  /** The latest that it has of the change: a worker's tree, or the candidate that was made of one. */
  work: { type: 'tree' | 'commit'; id: string; unfinished?: true } | undefined;
  readonly #times = new Map<StepName, StepTimes>();
  readonly #results = new Map<StepName, unknown>();

  /** `entries` are the spec's, from the attempt's start on. */
  constructor(entries: Entry[]) {
    for (const { type, at, data } of entries) {
      if (type === 'spent') this.cost[data.role] = totalUsage([this.cost[data.role] ?? NO_USAGE, data.usage]);
      if (type === 'step_started') this.#times.set(data.step, { name: data.step, started_at: at, finished_at: null });
      if (type === 'work_saved') this.work = { type: 'tree', id: data.tree, unfinished: true };
      if (type !== 'step_finished') continue;
      const started_at = this.#times.get(data.step)?.started_at ?? at;
      this.#times.set(data.step, { name: data.step, started_at, finished_at: at });
      this.#results.set(data.step, data.result);
      Object.assign(this.files, data.files);
      const { imported, candidate } = (data.result ?? {}) as Partial<StepResult<'import-1'> & StepResult<'grade-1'>>;
      if (imported && 'tree' in imported) this.work = { type: 'tree', id: imported.tree };
      if (candidate) this.work = { type: 'commit', id: candidate };
    }
  }

  get steps(): StepTimes[] {
    return [...this.#times.values()];
  }

  hasBegun(step: StepName): boolean {
    return this.#times.has(step);
  }

  resultOf<Name extends StepName>(step: Name): StepResult<Name> | undefined {
    return this.#results.get(step) as StepResult<Name> | undefined;
  }

  /** Every round that has begun. */
  get rounds(): Round[] {
    const rounds: Round[] = [];
    for (let round = 1; this.hasBegun(`work-${round}`) || this.hasBegun(`grade-${round}`); round += 1) {
      const worked = this.resultOf(`import-${round}`)?.worked ?? this.resultOf(`work-${round}`);
      const [grade, review] = [this.resultOf(`grade-${round}`), this.resultOf(`review-${round}`)];
      rounds.push({
        round,
        worker: worked?.run,
        feedback: worked?.feedback,
        answer: worked?.answer,
        candidate: grade?.candidate,
        grade,
        review,
      });
    }
    return rounds;
  }

  /** Each host that setup, an agent or a test run asked for, once. */
  get hosts(): HostContact[] {
    const { rounds } = this;
    const merged = new Map<string, HostContact>();
    for (const contact of [
      ...(this.resultOf('prepare') ?? []),
      ...rounds.flatMap(({ worker, review }) => [worker, ...(review?.runs ?? [])].flatMap((run) => run?.hosts ?? [])),
      ...rounds.flatMap(({ grade }) => grade?.runs.find(({ hosts }) => hosts)?.hosts ?? []),
    ]) {
      const key = `${contact.host} ${contact.port} ${contact.allowed}`;
      merged.set(key, { ...contact, requests: contact.requests + (merged.get(key)?.requests ?? 0) });
    }
    return [...merged.values()];
  }
}
