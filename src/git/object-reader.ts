import type { Socket } from 'node:net';
import { execa } from 'execa';
import { InputError } from '../model/errors.js';
import { oneLine } from '../model/text.js';
import { GitError, gitArguments, gitEnvironment } from './run.js';

export interface GitObject {
  id: string;
  type: string;
  content: Buffer;
}

/** A batch process holds packs open, also deleted ones, so none is kept for long. */
const LIFETIME_MS = 30_000;
const ARGS = ['cat-file', '--batch'];

/** Reads objects through one `git cat-file --batch`, as a spawn costs a hundred times what a read does. */
export class ObjectReader {
  #batch: Batch | undefined;

  constructor(readonly place: string[]) {}

  /** `name` is anything that git can resolve. A ref is looked up afresh each time. */
  async read(name: string): Promise<GitObject | undefined> {
    if (/[\r\n\0]/.test(name)) throw new InputError(`${JSON.stringify(name)} cannot name a git object.`);
    if (!this.#batch?.open) this.#batch = new Batch(this.place);
    return this.#batch.read(name);
  }
}

class Batch {
  open = true;
  readonly #input: Socket;
  readonly #output: Socket;
  readonly #process: { ref(): void; unref(): void };
  readonly #waiting: { resolve(object: GitObject | undefined): void; reject(error: Error): void }[] = [];
  #chunks: Buffer[] = [];
  #size = 0;
  #needed = 1;

  constructor(place: string[]) {
    const git = execa('git', gitArguments(place, ARGS), {
      env: gitEnvironment(),
      extendEnv: false,
      buffer: { stdout: false },
      reject: false,
      // It ends with its input. In a group of its own, a Ctrl-C cannot fail the reads of an orderly shutdown.
      detached: true,
    });
    this.#process = git;
    this.#input = git.stdin as Socket;
    this.#output = git.stdout as Socket;
    for (const stream of [git.stdin, git.stderr]) (stream as Partial<Socket>).unref?.();
    this.#output.on('data', (chunk: Buffer) => this.#receive(chunk));
    const retirement = setTimeout(() => {
      this.open = false;
      this.#input.end();
    }, LIFETIME_MS).unref();
    void git.then(({ stderr, shortMessage }) => {
      this.open = false;
      clearTimeout(retirement);
      for (const { reject } of this.#waiting.splice(0))
        reject(new GitError(ARGS, oneLine(stderr || `${shortMessage}`)));
    });
  }

  read(name: string): Promise<GitObject | undefined> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ resolve, reject });
      this.#keepAlive('ref');
      this.#input.write(`${name}\n`);
    });
  }

  /** An idle reader must not keep a command from exiting. */
  #keepAlive(method: 'ref' | 'unref'): void {
    this.#process[method]?.();
    this.#output[method]?.();
  }

  #receive(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#size += chunk.length;
    if (this.#size < this.#needed) return;
    let rest = Buffer.concat(this.#chunks);
    for (;;) {
      const start = rest.indexOf('\n') + 1;
      const [, id, type, size] = /^([0-9a-f]+) (\w+) (\d+)\n$/.exec(rest.toString('latin1', 0, start)) ?? [];
      this.#needed = start === 0 ? rest.length + 1 : start + (size ? Number(size) + 1 : 0);
      if (rest.length < this.#needed) break;
      this.#waiting
        .shift()
        ?.resolve(id && type ? { id, type, content: rest.subarray(start, this.#needed - 1) } : undefined);
      rest = rest.subarray(this.#needed);
    }
    this.#chunks = [rest];
    this.#size = rest.length;
    if (this.#waiting.length === 0) this.#keepAlive('unref');
  }
}
