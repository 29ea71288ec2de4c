import { appendFileSync, closeSync, fstatSync, openSync } from 'node:fs';
import { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { TailSink } from '../host/streams.js';
import type { Redactor } from './redactor.js';

/** A log keeps this much of its start, and this much of its end. */
export const LOG_HEAD_BYTES = 32 * 2 ** 20;
export const LOG_TAIL_BYTES = 2 ** 20;

/** A redacted log of bounded size. A failed write is reported by `close`, so that no writer is left waiting. */
export class LogStream extends Writable {
  readonly #descriptor: number;
  readonly #tail = new TailSink(LOG_TAIL_BYTES);
  #room: number;
  #beyond = 0;
  #failure: unknown;

  constructor(
    /** Within the root of the evidence folder. */
    readonly path: string,
    file: string,
    append: boolean,
    private readonly redactor: Redactor,
    private readonly written: () => void,
  ) {
    super();
    this.#descriptor = openSync(file, append ? 'a' : 'w');
    this.#room = Math.max(0, LOG_HEAD_BYTES - fstatSync(this.#descriptor).size);
  }

  /** Harmless to repeat. */
  async close(): Promise<void> {
    if (!this.writableEnded) this.end();
    await finished(this);
    if (this.#failure) throw this.#failure;
  }

  override _write(chunk: Buffer, _encoding: BufferEncoding, done: () => void): void {
    this.#keep(this.redactor.push(chunk));
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#keep(this.redactor.end());
    if (this.#tail.overflowed) this.#append(`\n[Relay left out ${this.#beyond - LOG_TAIL_BYTES} bytes here]\n`);
    this.#append(this.#tail.bytes());
    closeSync(this.#descriptor);
    this.written();
    done(error);
  }

  #keep(bytes: Buffer): void {
    const fits = Math.min(this.#room, bytes.length);
    this.#room -= fits;
    this.#append(bytes.subarray(0, fits));
    if (fits === bytes.length) return;
    this.#beyond += bytes.length - fits;
    this.#tail.write(bytes.subarray(fits));
  }

  #append(content: string | Buffer): void {
    if (this.#failure || content.length === 0) return;
    try {
      appendFileSync(this.#descriptor, content);
    } catch (error) {
      this.#failure = error;
    }
  }
}
