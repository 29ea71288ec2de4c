import { awakeMs } from '../host/awake-clock.js';
import type { Runner } from './sandbox.js';

const LONGEST_POLL_MS = 5000;
/** An idle CLI's timers use some CPU too. Progress is this share of one core over the stall limit. */
const CPU_SHARE = 0.02;
const MIN_CPU_MS = 20;

/** Tells when a run has shown no sign of life for `stallMs`. It reads CPU time itself; other signs are told to it. */
export class StallWatch {
  #timer: NodeJS.Timeout | undefined;
  #lastSign = awakeMs();
  #cpuMark = 0;
  #signSincePoll = false;

  constructor(
    private readonly runner: Pick<Runner, 'cpuMs'>,
    private readonly stallMs: number,
    private readonly onStall: () => void,
  ) {}

  readonly sign = (): void => {
    this.#lastSign = awakeMs();
    this.#signSincePoll = true;
  };

  start(): void {
    this.sign();
    this.#schedule();
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #schedule(): void {
    this.#timer = setTimeout(() => void this.#poll(), Math.min(this.stallMs / 4, LONGEST_POLL_MS));
  }

  async #poll(): Promise<void> {
    const cpu = (await this.runner.cpuMs().catch(() => undefined)) ?? this.#cpuMark;
    if (!this.#timer) return;
    if (cpu - this.#cpuMark >= Math.max(this.stallMs * CPU_SHARE, MIN_CPU_MS)) this.sign();
    // The total can fall, where it is summed over living processes.
    if (this.#signSincePoll || cpu < this.#cpuMark) this.#cpuMark = cpu;
    this.#signSincePoll = false;
    if (awakeMs() - this.#lastSign >= this.stallMs) this.onStall();
    else this.#schedule();
  }
}
