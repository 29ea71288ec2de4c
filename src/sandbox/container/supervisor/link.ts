import { EventEmitter } from 'node:events';
import type { Duplex } from 'node:stream';
import { Channel } from './channel.js';
import { encodeFrame, FRAME, type Frame, FrameReader, type FrameType } from './frames.js';
import { MAX_CONNECTIONS, type Message, type Purpose } from './protocol.js';

interface LinkEvents {
  message: [Message];
  channel: [Channel, Purpose];
  close: [Error];
}

/** Messages and any number of streams over the one connection between Relay and a supervisor. */
export class Link extends EventEmitter<LinkEvents> {
  /** Why the link is down, once it is. */
  failure: Error | undefined;
  readonly #channels = new Map<number, Channel>();
  #nextId: number;

  constructor(
    private readonly transport: Duplex,
    side: 'relay' | 'supervisor',
  ) {
    super();
    this.#nextId = side === 'relay' ? 1 : 2;
    const reader = new FrameReader();
    transport.on('data', (chunk: Buffer) => {
      try {
        for (const frame of reader.read(chunk)) this.#dispatch(frame);
      } catch (error) {
        this.close(error as Error);
      }
    });
    transport.on('error', (error) => this.close(error));
    transport.on('end', () => this.close());
    transport.on('close', () => this.close());
  }

  tell(message: Message): void {
    this.#send(FRAME.message, 0, JSON.stringify(message));
  }

  open(purpose: Purpose): Channel {
    const id = this.#nextId;
    this.#nextId += 2;
    this.#send(FRAME.open, id, JSON.stringify(purpose));
    const channel = this.#add(id);
    return this.failure ? channel.destroy(this.failure) : channel;
  }

  close(reason = new Error('the connection closed')): void {
    if (this.failure) return;
    this.failure = reason;
    this.transport.destroy();
    for (const channel of this.#channels.values()) channel.destroy(reason);
    this.emit('close', reason);
  }

  #send(type: FrameType, id: number, payload: Buffer | string): void {
    if (!this.failure) this.transport.write(encodeFrame(type, id, payload));
  }

  #add(id: number): Channel {
    const channel = new Channel((type, payload) => this.#send(type, id, payload));
    this.#channels.set(id, channel);
    return channel.once('close', () => this.#channels.delete(id));
  }

  #dispatch(frame: Frame): void {
    if (frame.type === FRAME.message) {
      this.emit('message', JSON.parse(frame.payload.toString()));
    } else if (frame.type !== FRAME.open) {
      this.#channels.get(frame.channel)?.receive(frame);
    } else if (this.#channels.size < 2 * MAX_CONNECTIONS) {
      this.emit('channel', this.#add(frame.channel), JSON.parse(frame.payload.toString()));
    } else {
      this.#send(FRAME.reset, frame.channel, '');
    }
  }
}
