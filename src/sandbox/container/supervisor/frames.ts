export const FRAME = { message: 0, open: 1, data: 2, end: 3, credit: 4, reset: 5 } as const;
export type FrameType = (typeof FRAME)[keyof typeof FRAME];

export interface Frame {
  type: number;
  channel: number;
  payload: Buffer;
}

const HEADER_BYTES = 9;
const MAX_PAYLOAD_BYTES = 4 * 1024 * 1024;

export function encodeFrame(type: FrameType, channel: number, payload: Buffer | string): Buffer {
  const length = Buffer.byteLength(payload);
  const frame = Buffer.allocUnsafe(HEADER_BYTES + length);
  frame.writeUInt8(type, 0);
  frame.writeUInt32BE(channel, 1);
  frame.writeUInt32BE(length, 5);
  if (typeof payload === 'string') frame.write(payload, HEADER_BYTES);
  else payload.copy(frame, HEADER_BYTES);
  return frame;
}

/** Gathers frames from chunks that may be cut anywhere. */
export class FrameReader {
  #chunks: Buffer[] = [];
  #size = 0;
  #needed = HEADER_BYTES;

  read(chunk: Buffer): Frame[] {
    this.#chunks.push(chunk);
    this.#size += chunk.length;
    if (this.#size < this.#needed) return [];

    let rest = this.#chunks.length === 1 ? chunk : Buffer.concat(this.#chunks);
    const frames: Frame[] = [];
    for (;;) {
      const length = rest.length < HEADER_BYTES ? 0 : rest.readUInt32BE(5);
      if (length > MAX_PAYLOAD_BYTES) throw new Error(`a frame claims ${length} bytes`);
      this.#needed = HEADER_BYTES + length;
      if (rest.length < this.#needed) break;
      const payload = rest.subarray(HEADER_BYTES, this.#needed);
      frames.push({ type: rest.readUInt8(0), channel: rest.readUInt32BE(1), payload });
      rest = rest.subarray(this.#needed);
    }
    this.#chunks = rest.length > 0 ? [rest] : [];
    this.#size = rest.length;
    return frames;
  }
}
