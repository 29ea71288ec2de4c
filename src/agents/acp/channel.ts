import { PassThrough } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { type AnyMessage, DEFAULT_MAX_MESSAGE_BYTES, methods, type Stream } from '@agentclientprotocol/sdk';
import { type Json, objectAt, parseObject } from '../../gateway/apis/api.js';
import { Transcript } from './transcript.js';

/**
 * An agent's standard input and output, as the SDK's stream of messages. The SDK is shown only requests and the answers
 * to its own, since it prints anything else that it gets on the daemon's terminal.
 */
export class Channel {
  readonly stdin = new PassThrough();
  readonly stream: Stream;
  closed = false;
  overflowed = false;
  readonly #decoder = new StringDecoder();
  readonly #awaited = new Set<unknown>();
  #incoming: ReadableStreamDefaultController<AnyMessage> | undefined;
  #transcript: Transcript | undefined;
  #partLine = '';

  /** `onOverflow` is called where the agent sends a line without end, or leaves too much unread. */
  constructor(private readonly onOverflow: () => void) {
    this.stream = {
      readable: new ReadableStream({
        start: (controller): void => {
          this.#incoming = controller;
        },
        cancel: (): void => {
          this.#incoming = undefined;
        },
      }),
      writable: new WritableStream({
        write: (message) => {
          if ('method' in message && 'id' in message) this.#awaited.add(message.id);
          if (this.stdin.writable) this.stdin.write(`${JSON.stringify(message)}\n`);
        },
      }),
    };
  }

  /** Updates before this replay an earlier conversation, which is on record already. */
  beginTranscript(): void {
    this.#transcript = new Transcript();
  }

  /** Takes a piece of the agent's output, and gives what the transcript should say of it. */
  receive(chunk: Buffer): string {
    if (this.overflowed) return '';
    const [first = '', ...later] = this.#decoder.write(chunk).split('\n');
    const lines = [this.#partLine + first, ...later];
    this.#partLine = lines.pop() as string;
    this.overflowed = Math.max(this.#partLine.length, this.stdin.writableLength) > DEFAULT_MAX_MESSAGE_BYTES;
    if (this.overflowed) this.onOverflow();
    return lines.map((line) => this.#take(line)).join('');
  }

  /** The agent has gone. What it said last is still delivered to whoever is `talking`. */
  async close(talking: Promise<void>): Promise<void> {
    await new Promise(setImmediate);
    this.closed = true;
    this.#incoming?.close();
    await talking;
  }

  #take(line: string): string {
    const message = parseObject(line);
    if (message?.jsonrpc !== '2.0') return line.trim() && `${line}\n`;
    const isAnswer = !('method' in message) && this.#awaited.delete(message.id);
    if (isAnswer || isRequest(message)) this.#incoming?.enqueue(message as AnyMessage);
    if (isAnswer) return this.#transcript?.end(objectAt(message.error)) ?? '';
    const { update, toolCall } = objectAt(message.params);
    const { session } = methods.client;
    // A request for permission may be the only word of a call until it has ended.
    if (message.method === session.requestPermission)
      return this.#transcript?.add({ ...objectAt(toolCall), sessionUpdate: 'tool_call', status: 'in_progress' }) ?? '';
    return (message.method === session.update && this.#transcript?.add(objectAt(update))) || '';
  }
}

function isRequest({ method, id }: Json): boolean {
  return typeof method === 'string' && (typeof id === 'string' || Number.isFinite(id));
}
