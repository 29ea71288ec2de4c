const WIDTH = 30;
const REDRAW_MS = 100;
const LINE_MS = 2000;
const ERASE_LINE = '\r\u001b[K';

/** On a terminal, a bar that is erased at the end. In a log, a line every two seconds. */
export class ProgressBar {
  readonly #live: boolean;
  #shownAt = performance.now();
  #drawn = false;

  constructor(
    private readonly label: string,
    private readonly stream: Pick<NodeJS.WriteStream, 'isTTY' | 'write'> = process.stderr,
  ) {
    this.#live = stream.isTTY && process.env.TERM !== 'dumb';
  }

  readonly update = (done: number, total: number): void => {
    const now = performance.now();
    const first = this.#live && !this.#drawn;
    if (!first && now - this.#shownAt < (this.#live ? REDRAW_MS : LINE_MS)) return;
    const filled = Math.floor((WIDTH * done) / total);
    const bar = `${this.label} [${'#'.repeat(filled).padEnd(WIDTH, '-')}] ${done}/${total}`;
    this.stream.write(this.#live ? ERASE_LINE + bar : `${bar}\n`);
    this.#shownAt = now;
    this.#drawn = true;
  };

  readonly end = (): void => {
    if (this.#live && this.#drawn) this.stream.write(ERASE_LINE);
  };
}
