import { Duplex } from 'node:stream';
import { Checksum } from './checksum.js';
import { FRAME, type Frame, type FrameType } from './frames.js';

/** What a writer may send ahead of its reader. This bounds memory on transports that have no backpressure. */
const WINDOW_BYTES = 256 * 1024;
const PIECE_BYTES = 64 * 1024;

/** One stream in each direction over a Link. A stream ends only if its length and hash match the writer's. */
export class Channel extends Duplex {
  readonly #sent = new Checksum();
  readonly #received = new Checksum();
  #credit = WINDOW_BYTES;
  #owed = 0;
  #waiting: { rest: Buffer; done: () => void } | undefined;
  #peerEnded = false;
  #peerGone = false;

  constructor(private readonly send: (type: FrameType, payload: Buffer | string) => void) {
    super();
    // A channel can break before anything reads it. Its reader still finds the error in the stream's state.
    this.on('error', () => undefined);
  }

  receive({ type, payload }: Frame): void {
    if (type === FRAME.data) {
      this.#owed += payload.length;
      if (this.#owed > WINDOW_BYTES) throw new Error('a stream overran its window');
      this.#received.add(payload);
      this.push(payload);
    } else if (type === FRAME.end) {
      if (`${payload}` !== `${this.#received}`) throw new Error(`a stream of ${payload} arrived as ${this.#received}`);
      this.#peerEnded = true;
      this.push(null);
    } else if (type === FRAME.credit) {
      this.#credit += Number(payload.toString());
      this.#flush();
    } else {
      this.#peerLeft();
    }
  }

  /** What arrived whole can still be read. */
  #peerLeft(): void {
    this.#peerGone = true;
    if (!this.#peerEnded) this.destroy(new Error('the other end closed the stream'));
    else if (this.readableEnded) this.destroy();
    else this.once('end', () => this.destroy());
    this.#flush();
  }

  #flush(): void {
    const waiting = this.#waiting;
    if (!waiting) return;
    while (waiting.rest.length > 0 && !this.#peerGone) {
      if (this.#credit <= 0) return;
      const piece = waiting.rest.subarray(0, Math.min(this.#credit, PIECE_BYTES));
      waiting.rest = waiting.rest.subarray(piece.length);
      this.#credit -= piece.length;
      this.#sent.add(piece);
      this.send(FRAME.data, piece);
    }
    this.#waiting = undefined;
    waiting.done();
  }

  override _read(): void {
    if (this.#owed < PIECE_BYTES) return;
    const owed = this.#owed;
    this.#owed = 0;
    this.send(FRAME.credit, String(owed));
  }

  override _write(chunk: Buffer, _encoding: BufferEncoding, done: () => void): void {
    this.#waiting = { rest: chunk, done };
    this.#flush();
  }

  override _final(done: () => void): void {
    this.send(FRAME.end, `${this.#sent}`);
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    if (!this.#peerGone && !(this.#peerEnded && this.writableFinished)) this.send(FRAME.reset, '');
    done(error);
  }
}
