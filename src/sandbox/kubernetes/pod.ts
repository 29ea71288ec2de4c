import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { V1Pod } from '@kubernetes/client-node';
import { EnvironmentError, messageOf } from '../../model/errors.js';
import type { Cluster } from './cluster.js';
import { ExecStream } from './exec.js';
import type { ContainerName } from './pod-spec.js';
import { delayOf, fateOf, isRunning, schedulingFailureOf, startFailureOf } from './pod-status.js';

/** Long enough for an autoscaler to notice. After it the daemon pauses with the reason, and tries again. */
const SCHEDULE_MS = 20_000;
/** Long enough for a node to pull a large image. */
const START_MS = 10 * 60_000;
const SILENCE_MS = 60_000;

export const KILL_ALL = 'kill -9 -1 2>/dev/null';

export class Pod {
  constructor(
    readonly cluster: Cluster,
    readonly name: string,
  ) {}

  /** Waits until its containers run. In a `fresh` pod, one that has ended already will never run. */
  async running(age: 'fresh' | 'used', signal?: AbortSignal): Promise<V1Pod> {
    for (const start = Date.now(); ; ) {
      const pod = await this.cluster.read(this.name);
      const failure = fateOf(this.name, pod) ?? (pod && age === 'fresh' ? startFailureOf(pod) : undefined);
      if (failure || !pod) throw failure;
      if (isRunning(pod)) return pod;
      signal?.throwIfAborted();
      const waited = Date.now() - start;
      const unplaced = waited > SCHEDULE_MS && schedulingFailureOf(pod);
      if (unplaced) throw unplaced;
      if (waited > START_MS) throw new EnvironmentError(`The pod ${this.name} did not start: ${delayOf(pod)}`);
      await sleep(Math.min(100 + waited / 20, 2000));
    }
  }

  async exec(container: ContainerName, script: string, args: string[] = []): Promise<ExecStream> {
    try {
      return await ExecStream.open(this.cluster, this.name, container, ['sh', '-c', script, 'sh', ...args]);
    } catch (error) {
      throw (await this.fate()) ?? error;
    }
  }

  /** The short output of one of Relay's own scripts, which must succeed. `doing` completes "Relay could not …". */
  async script(
    doing: string,
    container: ContainerName,
    script: string,
    args?: string[],
    input?: Readable,
  ): Promise<string> {
    const stream = await this.exec(container, script, args);
    const silence = setTimeout(() => stream.destroy(new Error('it has not answered for a minute')), SILENCE_MS);
    input?.on('error', (error) => stream.destroy(error)).pipe(stream, { end: false });
    input?.on('data', () => silence.refresh());
    try {
      const output = await text(stream);
      if (stream.exitCode === 0) return output;
      throw new Error(stream.complaint() || 'the stream was dropped');
    } catch (error) {
      const reason = `Relay could not ${doing} in the pod ${this.name}: ${messageOf(error)}.`;
      throw (await this.fate()) ?? new EnvironmentError(reason);
    } finally {
      clearTimeout(silence);
      input?.destroy();
      stream.destroy();
    }
  }

  /** A dropped connection ends nothing. Where the processes cannot be reached, the whole pod goes. */
  async stopProcesses(): Promise<void> {
    await this.script('end the processes', 'sandbox', `${KILL_ALL}; true`).catch(() => this.delete());
  }

  /** For a pod that may be at work: the node takes a moment to act on a deletion. */
  async end(): Promise<void> {
    await this.stopProcesses();
    await this.delete();
  }

  async fate(): Promise<EnvironmentError | undefined> {
    return fateOf(this.name, await this.cluster.read(this.name));
  }

  delete(): Promise<void> {
    return this.cluster.delete(this.name);
  }
}
