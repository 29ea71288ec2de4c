import { PassThrough, Readable, type Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { RunRequest, RunResult } from '../sandbox.js';
import { checkRelativePath } from './names.js';
import type { Channel } from './supervisor/channel.js';
import type { Link } from './supervisor/link.js';
import type { Message, Purpose, RunOrder } from './supervisor/protocol.js';

/** The supervisor is gone or unfit. Only the driver can tell why. */
export class SupervisorLost extends Error {}

/** A living supervisor reports several times a second. A lost node closes no connection; it only falls silent. */
const SILENCE_MS = 60_000;
const ABORT_GRACE_MS = 5_000;

/** Relay's side of one run. */
export class Exchange {
  cpuMs: number | undefined;
  readonly #transfers: Promise<void>[] = [];
  readonly #connections = new Set<Channel>();
  /** What the caller's own streams and callbacks threw. */
  #callerError: unknown;
  readonly #unblock: (() => void)[] = [];

  constructor(
    private readonly link: Link,
    private readonly request: RunRequest,
  ) {}

  async perform(order: RunOrder): Promise<RunResult> {
    const { link, request } = this;
    const silence = setTimeout(() => link.close(new Error('the sandbox has not answered for a minute')), SILENCE_MS);
    let grace: NodeJS.Timeout | undefined;
    const abort = (): void => {
      link.tell({ kind: 'abort' });
      for (const unblock of this.#unblock) unblock();
      grace = setTimeout(() => link.close(new Error('the sandbox did not stop')), ABORT_GRACE_MS);
    };
    const ended = new Promise<RunResult>((resolve, reject) => {
      link.on('close', (reason) => reject(new SupervisorLost(reason.message)));
      link.on('channel', (channel, purpose) => this.#accept(channel, purpose));
      link.on('message', (message: Message) => {
        silence.refresh();
        if (message.kind === 'alive') this.cpuMs = message.cpuMs;
        if (message.kind === 'ended') resolve(message.result);
        if (message.kind === 'failed') link.close(new Error(message.reason));
      });
      if (link.failure) reject(new SupervisorLost(link.failure.message));
    });
    const input = this.#feed(link.open({ kind: 'run', order }));
    if (request.signal?.aborted) abort();
    else request.signal?.addEventListener('abort', abort);

    const [outcome] = await Promise.allSettled([ended]);
    link.removeAllListeners();
    for (const channel of [input, ...this.#connections]) channel.destroy();
    clearTimeout(silence);
    await Promise.all(this.#transfers);
    request.signal?.removeEventListener('abort', abort);
    clearTimeout(grace);
    if (this.#callerError) throw this.#callerError;
    if (outcome.status === 'rejected') throw outcome.reason;
    if (link.failure) throw new SupervisorLost(link.failure.message);
    return outcome.value;
  }

  #feed(channel: Channel): Channel {
    const { stdin } = this.request;
    if (!(stdin instanceof Readable)) return channel.end(stdin);
    finished(stdin, { writable: false }).catch((error) => channel.destroyed || this.#fail(error));
    return stdin.pipe(channel).once('close', () => stdin.destroy());
  }

  #fail(error: unknown): void {
    this.#callerError ??= error;
    this.link.tell({ kind: 'abort' });
  }

  #accept(channel: Channel, purpose: Purpose): void {
    const { request } = this;
    if (purpose.kind === 'stdout' || purpose.kind === 'stderr') {
      this.#transfers.push(this.#copy(channel.end(), request[purpose.kind]));
    } else if (purpose.kind === 'output') {
      this.#transfers.push(this.#receive(channel, checkRelativePath(purpose.name)));
    } else if (purpose.kind === 'connection' && request.gateway) {
      this.#connections.add(channel.once('close', () => this.#connections.delete(channel)));
      request.gateway(channel);
    } else {
      channel.destroy();
    }
  }

  /** A sink that takes nothing holds up the command, but not its abort. */
  async #copy(channel: Channel, sink: Writable | undefined): Promise<void> {
    let unblock = (): void => undefined;
    this.#unblock.push(() => unblock());
    try {
      for await (const chunk of channel) {
        await new Promise<void>((resolve) => {
          unblock = resolve;
          sink?.write(chunk, (error) => resolve(error ? this.#fail(error) : undefined));
          if (!sink || this.request.signal?.aborted) resolve();
        });
      }
    } catch (error) {
      this.link.close(error as Error);
    }
  }

  async #receive(channel: Channel, name: string): Promise<void> {
    const content = channel.pipe(new PassThrough()).on('error', () => undefined);
    channel.once('error', (error) => content.destroy(error));
    try {
      if (!this.#callerError) await this.request.outputs?.receive(name, content);
    } catch (error) {
      if (!this.link.failure) this.#fail(error);
    }
    // The supervisor waits for this file to be read, and for the end that answers it.
    channel.unpipe().resume().end();
  }
}
