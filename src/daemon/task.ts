/** Periodic work that runs no agent. It never overlaps itself, and runs again if it was asked for meanwhile. */
export class Task {
  #running: Promise<void> | undefined;
  #wanted = true;
  #lastRun = 0;

  constructor(
    private readonly everyMs: number,
    private readonly work: () => Promise<void>,
    private readonly done: (error?: unknown) => void,
  ) {}

  get busy(): boolean {
    return this.#running !== undefined;
  }

  request(): void {
    this.#wanted = true;
  }

  startIfDue(): void {
    if (this.#running || !(this.#wanted || performance.now() - this.#lastRun >= this.everyMs)) return;
    this.#wanted = false;
    const settle = (error?: unknown): void => {
      this.#running = undefined;
      this.#lastRun = performance.now();
      this.done(error);
    };
    this.#running = this.work().then(() => settle(), settle);
  }

  async settled(): Promise<void> {
    await this.#running;
  }

  async runNow(): Promise<void> {
    await this.settled();
    this.request();
    this.startIfDue();
    await this.settled();
  }
}
