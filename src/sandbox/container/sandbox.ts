import { once } from 'node:events';
import { type Duplex, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { EnvironmentError, messageOf } from '../../model/errors.js';
import { INSIDE, type Layer, type RunRequest, type RunResult, type Sandbox } from '../sandbox.js';
import { Exchange, SupervisorLost } from './exchange.js';
import { Link } from './supervisor/link.js';
import { KILLED, type RunOrder } from './supervisor/protocol.js';

const READY_MS = 60_000;

/**
 * A workspace, and a supervisor in a container that works on it. The supervisor can be replaced: where it is lost, the
 * next run starts another.
 */
export abstract class ContainerSandbox implements Sandbox {
  #link: Link | undefined;
  #exchange: Exchange | undefined;
  #opened: Set<Sandbox> | undefined;
  #busy = false;
  #ended = false;

  /** `env` is for every run. */
  constructor(private readonly env: Record<string, string>) {}

  abstract freeze(key: string): Promise<Layer>;
  /** Starts a supervisor, with no other process left. */
  protected abstract connect(): Promise<Duplex>;
  /** Makes these the input folder's only files. */
  protected abstract stage(inputs: NonNullable<RunRequest['inputs']>): Promise<void>;
  /** The run's result where its own command brought the supervisor down. Otherwise throws the EnvironmentError. */
  protected abstract explainLoss(reason: string): Promise<RunResult>;
  protected abstract stopProcesses(): Promise<void>;
  protected abstract remove(): Promise<void>;

  /** It stays in `opened` until it ends. */
  async start(opened: Set<Sandbox>): Promise<this> {
    await this.#linked();
    this.#opened = opened.add(this);
    return this;
  }

  async run(request: RunRequest): Promise<RunResult> {
    if (this.#busy) throw new Error('A sandbox takes one run at a time.');
    if (request.signal?.aborted) return { exitCode: KILLED, stopped: 'aborted' };
    this.#busy = true;
    try {
      const link = await this.#linked();
      await this.stage(request.inputs ?? {});
      this.#exchange = new Exchange(link, request);
      return await this.#exchange.perform(this.#order(request));
    } catch (error) {
      if (!(error instanceof SupervisorLost)) throw error;
      if (!this.#ended && !request.signal?.aborted) return await this.explainLoss(error.message);
      if (!this.#ended) await this.stopProcesses();
      return { exitCode: KILLED, stopped: 'aborted' };
    } finally {
      this.#exchange = undefined;
      this.#busy = false;
    }
  }

  async cpuMs(): Promise<number | undefined> {
    return this.#exchange && (this.#exchange.cpuMs ?? 0);
  }

  async release(): Promise<void> {
    if (this.end()) await this.stopProcesses();
  }

  async destroy(): Promise<void> {
    const wasRunning = this.#busy;
    if (!this.end()) return;
    // Between runs there is only the supervisor, which leaves by itself.
    if (wasRunning) await this.stopProcesses().catch(() => undefined);
    await this.remove();
  }

  /** False where it had ended already. */
  protected end(): boolean {
    if (this.#ended) return false;
    this.#ended = true;
    this.#opened?.delete(this);
    this.#link?.close();
    return true;
  }

  /** The bytes that the workspace takes beyond its layer. */
  protected async measure(): Promise<number> {
    const channel = (await this.#linked()).open({ kind: 'measure' }).end();
    return Number(await text(channel).catch((error) => this.#failBeforeRun(error)));
  }

  async #linked(): Promise<Link> {
    if (this.#ended) throw new EnvironmentError('The sandbox has ended.');
    if (this.#link && !this.#link.failure) return this.#link;
    const link = new Link(await this.connect(), 'relay');
    const timer = setTimeout(() => link.close(new Error('the supervisor did not start within a minute')), READY_MS);
    await Promise.race([once(link, 'message'), once(link, 'close')]);
    clearTimeout(timer);
    if (link.failure) return this.#failBeforeRun(link.failure);
    this.#link = link;
    return link;
  }

  async #failBeforeRun(error: unknown): Promise<never> {
    const { stopped } = await this.explainLoss(messageOf(error));
    throw new EnvironmentError(`The sandbox's supervisor was killed${stopped ? ` at the ${stopped} limit` : ''}.`, {
      fix: 'Check sandbox.memory and sandbox.pids in relay.yaml.',
    });
  }

  #order({ command, cwd, env, stdin, stdout, stderr, gateway, outputs }: RunRequest): RunOrder {
    return {
      command,
      cwd: cwd ?? INSIDE.repo,
      env: { ...this.env, ...env },
      stdin: stdin === undefined ? 'none' : stdin instanceof Readable ? 'stream' : 'file',
      merged: stdout === stderr,
      gateway: gateway !== undefined,
      outputBytes: outputs?.maxBytes,
    };
  }
}
