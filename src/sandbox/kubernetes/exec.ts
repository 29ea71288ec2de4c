import { Duplex } from 'node:stream';
import type { V1Status } from '@kubernetes/client-node';
import { WebSocketHandler } from '@kubernetes/client-node/dist/web-socket-handler.js';
import { TailSink } from '../../host/streams.js';
import { oneLine } from '../../model/text.js';
import type { Cluster } from './cluster.js';
import type { ContainerName } from './pod-spec.js';

const STREAM = { stdin: 0, stdout: 1, stderr: 2, status: 3 } as const;

type Socket = Awaited<ReturnType<WebSocketHandler['connect']>>;

/**
 * The standard input and output of a command in a pod. Writes have backpressure, which the client's own Exec lacks.
 * Input has no end, and output can be cut short under a status of success, so what is carried must say how long it is.
 */
export class ExecStream extends Duplex {
  /** Unknown where the connection dropped. */
  exitCode: number | undefined;
  readonly #stderr = new TailSink(2048);
  #socket: Socket | undefined;

  static async open(cluster: Cluster, pod: string, container: ContainerName, command: string[]): Promise<ExecStream> {
    const query = new URLSearchParams({ container, stdin: 'true', stdout: 'true', stderr: 'true' });
    for (const word of command) query.append('command', word);
    const path = `/api/v1/namespaces/${cluster.namespace}/pods/${pod}/exec?${query}`;
    const stream = new ExecStream();
    const connecting = new WebSocketHandler(cluster.kubeconfig)
      .connect(path, null, (number, bytes) => stream.#receive(number, bytes))
      .catch((event) => Promise.reject(event.error ?? event));
    stream.#socket = await cluster.call(`run a command in the pod ${pod}`, connecting);
    stream.#socket.on('close', () => stream.push(null));
    return stream;
  }

  /** What the command or the cluster said of a failure. */
  complaint(): string {
    return oneLine(this.#stderr.text(), 500);
  }

  #receive(number: number, bytes: Buffer): boolean {
    if (number === STREAM.stdout) this.push(bytes);
    if (number === STREAM.stderr) this.#stderr.write(bytes);
    if (number !== STREAM.status || bytes.length === 0) return true;
    const { status, details, message = '' }: V1Status = JSON.parse(bytes.toString());
    const code = status === 'Success' ? 0 : details?.causes?.find(({ reason }) => reason === 'ExitCode')?.message;
    if (code === undefined) this.#stderr.write(message);
    else this.exitCode = Number(code);
    return false;
  }

  override _read(): void {}

  override _write(chunk: Buffer, _encoding: BufferEncoding, done: () => void): void {
    // A failure to send closes the socket, which ends the output.
    this.#socket?.send(Buffer.concat([Buffer.of(STREAM.stdin), chunk]), () => done());
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#socket?.terminate();
    done(error);
  }
}
