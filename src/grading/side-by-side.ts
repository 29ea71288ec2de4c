import { availableParallelism } from 'node:os';
import type { TestRun } from '../model/formats.js';
import type { RunPlan } from './context.js';
import { runKey } from './plans.js';

/** Each sandbox may take its whole share of memory. */
const MAX_AT_ONCE = 4;

/** By the test runs of every grade in this process. */
let coresInUse = 0;

export interface Launcher {
  run(plan: RunPlan, signal: AbortSignal): Promise<TestRun>;
  /** Removes what a run has written. */
  discard(name: string): Promise<void>;
}

interface Started {
  key: string;
  run: Promise<TestRun>;
  stop: AbortController;
}

/**
 * Starts test runs before judging asks for them, while cores are free. A run that is never asked for leaves no trace,
 * so the record is the same on a machine of any size.
 */
export class SideBySide {
  #expected: RunPlan[] = [];
  /** By name, which is also the run's folder and its sandbox. */
  readonly #started = new Map<string, Started>();
  readonly #running = new Set<Promise<TestRun>>();

  /** `coresEach` is what one run keeps busy. Tests that had to share those cores could fail by a timeout of their own. */
  constructor(
    private readonly launcher: Launcher,
    private readonly coresEach: number,
    private readonly cores: number = availableParallelism(),
  ) {}

  /** The runs that will most likely be asked for next, in order. */
  expect(plans: RunPlan[]): void {
    if (2 * this.coresEach > this.cores) return;
    this.#expected = plans.filter(({ name }) => !this.#started.has(name));
    this.#startExpected();
  }

  async take(plan: RunPlan): Promise<TestRun> {
    // Nothing else starts until this run has its cores.
    const later = this.#expected.splice(0).filter(({ name }) => name !== plan.name);
    if (this.#started.get(plan.name)?.key !== runKey(plan)) {
      await this.#drop(plan.name);
      while (this.#running.size > 0 && !this.#hasRoom()) await Promise.race(this.#running).catch(() => {});
      this.#start(plan);
    }
    const { run } = this.#started.get(plan.name) as Started;
    this.#started.delete(plan.name);
    this.expect(later);
    return run;
  }

  async close(): Promise<void> {
    this.#expected = [];
    await Promise.all([...this.#started.keys()].map((name) => this.#drop(name)));
  }

  #hasRoom(): boolean {
    return this.#running.size < MAX_AT_ONCE && coresInUse + this.coresEach <= this.cores;
  }

  #startExpected(): void {
    while (this.#expected.length > 0 && this.#hasRoom()) this.#start(this.#expected.shift() as RunPlan);
  }

  #start(plan: RunPlan): void {
    const stop = new AbortController();
    const cores = Math.min(this.coresEach, this.cores);
    coresInUse += cores;
    const run = this.launcher.run(plan, stop.signal).finally(() => {
      coresInUse -= cores;
      this.#running.delete(run);
      this.#startExpected();
    });
    // An error belongs to whoever takes the run.
    run.catch(() => {});
    this.#running.add(run);
    this.#started.set(plan.name, { key: runKey(plan), run, stop });
  }

  async #drop(name: string): Promise<void> {
    const started = this.#started.get(name);
    if (!started) return;
    this.#started.delete(name);
    started.stop.abort();
    await started.run.catch(() => {});
    await this.launcher.discard(name);
  }
}

/** How many cores a run kept busy. */
export function coresOf({ ms, cpu_ms = 0 }: TestRun): number {
  return Math.max(1, Math.round(cpu_ms / (ms || 1)));
}
