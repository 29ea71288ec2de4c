/** Remembers answers that never change, dropping the least recently used beyond a total weight. */
export class Memo<T> {
  readonly #kept = new Map<string, { value: Promise<T>; weight: number }>();
  #total = 0;

  constructor(
    readonly maxWeight: number,
    readonly weigh: (value: T) => number = () => 1,
  ) {}

  /** Callers that ask at once share one computation. A failure is not remembered. */
  get(key: string, compute: () => Promise<T>): Promise<T> {
    const known = this.#kept.get(key);
    if (known) {
      this.#kept.delete(key);
      this.#kept.set(key, known);
      return known.value;
    }
    const entry = { value: compute(), weight: 0 };
    this.#kept.set(key, entry);
    entry.value.then(
      (value) => {
        if (this.#kept.get(key) !== entry) return;
        entry.weight = this.weigh(value);
        this.#total += entry.weight;
        this.#trim();
      },
      () => this.#kept.get(key) === entry && this.#kept.delete(key),
    );
    return entry.value;
  }

  #trim(): void {
    for (const [key, { weight }] of this.#kept) {
      if (this.#total <= this.maxWeight) return;
      this.#kept.delete(key);
      this.#total -= weight;
    }
  }
}
