import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, createReadStream, mkdirSync } from 'node:fs';
import { lstat, open, opendir, writeFile } from 'node:fs/promises';
import { createServer, type Socket } from 'node:net';
import { dirname, join } from 'node:path';
import { InputError } from '../../model/errors.js';
import { isWithin } from '../programs.js';
import { INSIDE, type RunRequest } from '../sandbox.js';
import type { RootHelper } from './root-helper.js';

export const GATEWAY_SOCKET = '/run/relay/gateway';
const MAX_OUTPUT_ENTRIES = 10_000;
const MAX_CONNECTIONS = 256;

/** What lasts for one run: its /tmp, inputs, outputs and gateway socket, and the overlay's work folder. */
export class RunFolder {
  readonly dir: string;
  #closeGateway: (() => Promise<void>) | undefined;

  constructor(sandboxDir: string) {
    this.dir = join(sandboxDir, `run-${randomUUID().slice(0, 8)}`);
  }

  /** Gives bubblewrap's arguments for it. Modes are set outright, since the owner's umask may be strict. */
  async create({ inputs = {}, gateway }: RunRequest): Promise<string[]> {
    const at = (name: string): string => join(this.dir, name);
    mkdirSync(this.dir);
    const modes = { tmp: 0o1777, out: 0o777, in: 0o755, work: 0o700 };
    for (const [name, mode] of Object.entries(modes)) makeFolder(at(name), mode);
    await Promise.all(Object.entries(inputs).map(([name, content]) => this.#writeInput(name, content)));
    if (gateway) await this.#listen(gateway);
    return [
      ...['--bind', at('tmp'), '/tmp', '--bind', at('out'), INSIDE.output, '--ro-bind', at('in'), INSIDE.input],
      ...(gateway ? ['--ro-bind', at('gateway'), GATEWAY_SOCKET] : []),
    ];
  }

  async closeGateway(): Promise<void> {
    await this.#closeGateway?.();
    this.#closeGateway = undefined;
  }

  /** False, with nothing handed over, where there is too much. No process may be left that could swap a file. */
  async deliverOutputs(
    { maxBytes, receive }: NonNullable<RunRequest['outputs']>,
    rootHelper: RootHelper,
  ): Promise<boolean> {
    const top = join(this.dir, 'out');
    const listing = await opendir(top, { bufferSize: 1 });
    const isEmpty = (await listing.read().finally(() => listing.close())) === null;
    if (isEmpty) return true;
    await rootHelper.takeBack(top);
    const names: string[] = [];
    const folders = [''];
    let [bytes, entries] = [0, 0];
    for (const folder of folders) {
      for await (const entry of await opendir(join(top, folder))) {
        const name = join(folder, entry.name);
        // A name that is too long, or is not UTF-8, cannot be passed on.
        const stats = await lstat(join(top, name)).catch(() => undefined);
        if (stats?.isDirectory()) folders.push(name);
        if (stats?.isFile()) {
          names.push(name);
          bytes += stats.size;
        }
        if (bytes > maxBytes || ++entries > MAX_OUTPUT_ENTRIES) return false;
      }
    }
    for (const name of names.sort()) {
      const content = createReadStream('', { fd: await open(join(top, name)) });
      await receive(name, content).finally(() => content.destroy());
    }
    return true;
  }

  async #writeInput(name: string, content: NonNullable<RunRequest['inputs']>[string]): Promise<void> {
    const top = join(this.dir, 'in');
    const path = join(top, name);
    if (!isWithin(dirname(path), top)) throw new InputError(`The input ${name} lies outside the input folder.`);
    mkdirSync(dirname(path), { recursive: true });
    for (let folder = dirname(path); folder !== top; folder = dirname(folder)) chmodSync(folder, 0o755);
    await writeFile(path, content);
    chmodSync(path, 0o644);
  }

  async #listen(gateway: NonNullable<RunRequest['gateway']>): Promise<void> {
    const connections = new Set<Socket>();
    const server = createServer({ allowHalfOpen: true }, (connection) => {
      connections.add(connection);
      connection.on('error', () => connection.destroy()).on('close', () => connections.delete(connection));
      gateway(connection);
    });
    server.maxConnections = MAX_CONNECTIONS;
    // A socket's path holds 107 bytes at most, which a home's path alone may exceed.
    const folder = await open(this.dir);
    this.#closeGateway = async () => {
      server.close();
      for (const connection of connections) connection.destroy();
      await folder.close();
    };
    await once(server.listen({ path: `/proc/self/fd/${folder.fd}/gateway`, writableAll: true }), 'listening');
  }
}

/** Synchronous, like a run's other small steps: a trip through the thread pool costs more than the call. */
export function makeFolder(path: string, mode: number): void {
  mkdirSync(path);
  chmodSync(path, mode);
}
