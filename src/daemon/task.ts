/** Work may give a time at which it wants to run again. */
export type Worked = Promise<number | undefined> | Promise<void>;

/** Background work that never overlaps itself, and runs again if it was asked for meanwhile. */
export class Task {
  #running: Promise<void> | undefined;
  #wanted = true;
  #lastRun = 0;
  #dueAt: number | undefined;

  constructor(
    private readonly everyMs: number,
    private readonly work: () => Worked,
    private readonly done: (error?: unknown) => void,
  ) {}

  get busy(): boolean {
    return this.#running !== undefined;
  }

  get dueAt(): number | undefined {
    return this.#dueAt;
  }

  request(): void {
    this.#wanted = true;
  }

  startIfDue(): void {
    const late = performance.now() - this.#lastRun >= this.everyMs || Date.now() >= (this.#dueAt ?? Infinity);
    if (this.#running || !(this.#wanted || late)) return;
    this.#wanted = false;
    this.#dueAt = undefined;
    const settle = (error?: unknown): void => {
      this.#running = undefined;
      this.#lastRun = performance.now();
      this.done(error);
    };
    this.#running = this.work().then((dueAt) => {
      this.#dueAt = dueAt ?? undefined;
      settle();
    }, settle);
  }

  async settled(): Promise<void> {
    await this.#running;
  }
}
