import { createHash } from 'node:crypto';

/** The length and hash of a stream, for its two ends to compare. */
export class Checksum {
  bytes = 0;
  readonly #hash = createHash('sha256');

  add(chunk: Buffer): void {
    this.bytes += chunk.length;
    this.#hash.update(chunk);
  }

  sha256(): string {
    return this.#hash.copy().digest('hex');
  }

  toString(): string {
    return `${this.bytes} bytes with SHA-256 ${this.sha256()}`;
  }
}
