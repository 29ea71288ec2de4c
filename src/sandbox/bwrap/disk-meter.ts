import { statfs } from 'node:fs/promises';

const MEASURE_ANYWAY_MS = 15_000;

/**
 * Tells when a sandbox has written more than its limit. Measuring its folder costs time in proportion to its files,
 * so that is done when the file system has lost enough free space for the limit to be in reach, and now and then.
 */
export class DiskMeter {
  #atMost: number;
  #free: number | undefined;
  #measuredAt = Date.now();

  constructor(
    readonly folder: string,
    readonly limit: number,
    readonly measure: () => Promise<number>,
    startsEmpty: boolean,
  ) {
    this.#atMost = startsEmpty ? 0 : Number.POSITIVE_INFINITY;
  }

  /** Called as a run starts: what was written since the last one is not this sandbox's. */
  async resume(): Promise<void> {
    this.#free = await this.#freeBytes();
    this.#measuredAt = Date.now();
  }

  async exceeded(): Promise<boolean> {
    const free = await this.#freeBytes();
    this.#atMost += Math.max(0, (this.#free ?? free) - free);
    this.#free = free;
    if (this.#atMost > this.limit || Date.now() - this.#measuredAt > MEASURE_ANYWAY_MS) {
      this.#atMost = await this.measure();
      this.#measuredAt = Date.now();
    }
    return this.#atMost > this.limit;
  }

  async #freeBytes(): Promise<number> {
    const { bfree, bsize } = await statfs(this.folder);
    return bfree * bsize;
  }
}
