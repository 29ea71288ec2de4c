import { setImmediate } from 'node:timers/promises';
import { deserialize, serialize } from 'node:v8';

/** A few milliseconds of work. */
const SLICE = 2000;

/** Gives a long collection in slices, with a turn of the event loop between them. A short one waits for nothing. */
export async function* slices<T>(items: Iterable<T>): AsyncGenerator<T[]> {
  let slice: T[] = [];
  for (const item of items) {
    if (slice.push(item) < SLICE) continue;
    yield slice;
    slice = [];
    await setImmediate();
  }
  if (slice.length > 0) yield slice;
}

/** `Array.flatMap`, without holding the thread for long. */
export async function flatMapInSlices<T, U>(items: Iterable<T>, to: (item: T) => U | readonly U[]): Promise<U[]> {
  const all: U[] = [];
  for await (const slice of slices(items)) for (const one of slice.flatMap(to)) all.push(one);
  return all;
}

/** A list as bytes, which cross between threads at once where half a million objects take a second. */
export type PackedList<T> = Uint8Array[] & { item?: T };

export async function packList<T>(items: Iterable<T>): Promise<PackedList<T>> {
  const packed: PackedList<T> = [];
  for await (const slice of slices(items)) packed.push(serialize(slice));
  return packed;
}

export async function unpackList<T>(packed: PackedList<T>): Promise<T[]> {
  const items: T[] = [];
  for (const slice of packed) {
    items.push(...deserialize(slice));
    await setImmediate();
  }
  return items;
}
