/** A Map that grows past this copies all its entries in one step, which holds the thread for 50 ms at 260,000. */
const PART_SIZE = 2 ** 16;

/** A Map in several parts, so that it grows without a long pause. It keeps the order of insertion. */
export class LargeMap<Key, Value> {
  readonly #parts = [new Map<Key, Value>()];

  get size(): number {
    return this.#parts.reduce((sum, { size }) => sum + size, 0);
  }

  has(key: Key): boolean {
    return this.#partOf(key) !== undefined;
  }

  get(key: Key): Value | undefined {
    return this.#partOf(key)?.get(key);
  }

  set(key: Key, value: Value): void {
    if ((this.#parts.at(-1) as Map<Key, Value>).size >= PART_SIZE) this.#parts.push(new Map());
    (this.#partOf(key) ?? this.#parts.at(-1))?.set(key, value);
  }

  delete(key: Key): void {
    this.#partOf(key)?.delete(key);
  }

  *keys(): Iterable<Key> {
    for (const part of this.#parts) yield* part.keys();
  }

  *[Symbol.iterator](): Iterator<[Key, Value]> {
    for (const part of this.#parts) yield* part;
  }

  #partOf(key: Key): Map<Key, Value> | undefined {
    return this.#parts.find((part) => part.has(key));
  }
}

/** The same for a Set. */
export class LargeSet<Item> {
  readonly #items = new LargeMap<Item, true>();

  get size(): number {
    return this.#items.size;
  }

  has(item: Item): boolean {
    return this.#items.has(item);
  }

  add(item: Item): void {
    this.#items.set(item, true);
  }

  delete(item: Item): void {
    this.#items.delete(item);
  }

  [Symbol.iterator](): Iterator<Item> {
    return this.#items.keys()[Symbol.iterator]();
  }
}
