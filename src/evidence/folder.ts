import { createWriteStream, existsSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { HomePaths } from '../config/home.js';
import { syncPath } from '../host/files.js';
import { hasCode, InputError } from '../model/errors.js';
import type { FileHashes } from '../model/formats.js';
import { hashFolderAsync } from './hashes.js';
import { LogStream } from './log-stream.js';
import { Redactor, redactBytes, secretPatterns } from './redactor.js';

export type { LogStream };

/** Larger content is masked and written in pieces, so that the thread is not held for long. */
const CHUNK_BYTES = 2 ** 20;

/** What a folder shares with those within it. */
interface Shared {
  dir: string;
  patterns: Buffer[];
  /** Files and folders changed since the last `sync`. */
  unsynced: Set<string>;
}

export function attemptDir(home: Pick<HomePaths, 'evidence'>, spec: string, attempt: number): string {
  return join(home.evidence, spec, String(attempt));
}

export function openEvidence(dir: string, secrets: readonly string[]): EvidenceFolder {
  return new EvidenceFolder({ dir: resolve(dir), patterns: secretPatterns(secrets), unsynced: new Set() }, '');
}

/** Whether a path names something inside a folder, in exactly one way. */
export function isPlainPath(path: string): boolean {
  return !path.includes('\0') && path.split('/').every((part) => part !== '' && part !== '.' && part !== '..');
}

/** Where a step leaves its raw output. Names are relative to this folder; the paths given back, to the root. */
export class EvidenceFolder {
  readonly dir: string;

  constructor(
    private readonly shared: Shared,
    private readonly prefix: string,
  ) {
    this.dir = resolve(shared.dir, prefix);
  }

  /** The folder that was opened, for reading a path that `write` or `stream` gave. */
  get root(): EvidenceFolder {
    return new EvidenceFolder(this.shared, '');
  }

  within(sub: string): EvidenceFolder {
    return new EvidenceFolder(this.shared, `${this.#pathOf(sub)}/`);
  }

  /** Stored whole: the caller bounds the size. `verbatim` is for signed or binary content, which a mask would break. */
  async write(
    name: string,
    content: string | Uint8Array | Readable,
    { verbatim = false }: { verbatim?: boolean } = {},
  ): Promise<string> {
    const patterns = verbatim ? [] : this.shared.patterns;
    const file = this.#prepare(name);
    const whole = typeof content === 'string' ? Buffer.from(content) : content;
    if (whole instanceof Uint8Array && whole.length <= CHUNK_BYTES) {
      writeFileSync(file, patterns.length > 0 ? redactBytes(patterns, whole) : whole);
    } else {
      const source = whole instanceof Uint8Array ? chunksOf(whole) : whole;
      await pipeline(source, (chunks) => redacted(chunks, new Redactor(patterns)), createWriteStream(file));
    }
    this.#changed(file);
    return this.#pathOf(name);
  }

  stream(name: string, { append = false }: { append?: boolean } = {}): LogStream {
    const file = this.#prepare(name);
    const redactor = new Redactor(this.shared.patterns);
    return new LogStream(this.#pathOf(name), file, append, redactor, () => this.#changed(file));
  }

  async read(name: string): Promise<Buffer> {
    return readFile(join(this.shared.dir, this.#pathOf(name)));
  }

  async clear(): Promise<void> {
    if (!existsSync(this.dir)) return;
    rmSync(this.dir, { recursive: true, force: true });
    this.shared.unsynced.add(dirname(this.dir));
  }

  /** All that was written under the root survives a crash once this resolves. Gives the size of each such file. */
  async sync(): Promise<Record<string, number>> {
    const { dir, unsynced } = this.shared;
    const sizes = [...unsynced].flatMap((path) => {
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats?.isFile() ? [[relative(dir, path), stats.size]] : [];
    });
    const queue = [...unsynced].values();
    const drain = async (): Promise<void> => {
      for (const path of queue) {
        unsynced.delete(path);
        await syncPath(path).catch((error: unknown) => {
          if (!hasCode(error, 'ENOENT')) throw error;
        });
      }
    };
    await Promise.all(Array.from({ length: 16 }, drain));
    return Object.fromEntries(sizes);
  }

  /** Read from disk, so that it also covers what an earlier process wrote. */
  async hashes(): Promise<FileHashes> {
    return existsSync(this.dir) ? hashFolderAsync(this.dir) : {};
  }

  redact(text: string): string {
    const { patterns } = this.shared;
    return patterns.length > 0 ? redactBytes(patterns, Buffer.from(text)).toString() : text;
  }

  #pathOf(name: string): string {
    if (!isPlainPath(name)) throw new InputError(`${JSON.stringify(name)} cannot name a file of evidence.`);
    return this.prefix + name;
  }

  #prepare(name: string): string {
    const file = join(this.shared.dir, this.#pathOf(name));
    const created = mkdirSync(dirname(file), { recursive: true });
    for (let dir = dirname(file); created && dir.length >= created.length; dir = dirname(dir)) {
      this.shared.unsynced.add(dirname(dir));
    }
    return file;
  }

  #changed(file: string): void {
    this.shared.unsynced.add(file).add(dirname(file));
  }
}

async function* chunksOf(bytes: Uint8Array): AsyncGenerator<Uint8Array> {
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
}

async function* redacted(chunks: AsyncIterable<string | Uint8Array>, redactor: Redactor): AsyncGenerator<Buffer> {
  for await (const chunk of chunks) yield redactor.push(typeof chunk === 'string' ? Buffer.from(chunk) : chunk);
  yield redactor.end();
}
