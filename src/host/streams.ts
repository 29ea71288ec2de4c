import { Writable } from 'node:stream';

/** Keeps the last `maxBytes` written to it, where the cause of a failure usually is. */
export class TailSink extends Writable {
  #chunks: Buffer[] = [];
  #size = 0;
  #written = 0;

  constructor(readonly maxBytes: number) {
    super();
  }

  override _write(chunk: Buffer, _encoding: BufferEncoding, done: () => void): void {
    this.#chunks.push(chunk);
    this.#size += chunk.length;
    this.#written += chunk.length;
    if (this.#size > 2 * this.maxBytes) {
      this.#chunks = [this.bytes()];
      this.#size = this.maxBytes;
    }
    done();
  }

  get overflowed(): boolean {
    return this.#written > this.maxBytes;
  }

  bytes(): Buffer {
    return Buffer.concat(this.#chunks).subarray(-this.maxBytes);
  }

  text(): string {
    return this.bytes().toString();
  }
}
