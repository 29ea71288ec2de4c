import { randomUUID } from 'node:crypto';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { readIfPresent } from '../../host/files.js';
import { hasCode } from '../../model/errors.js';
import type { RootHelper } from './root-helper.js';

/** Files written in this boot are whole even if they never reached the disk. */
export const BOOT_ID = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();

const RECORD_VERSION = 1;
const EMPTY_AFTER_MS = 500;
const REMOVED_AT_ONCE = 200;

/** The driver's folder: `live/<id>/`, `layers/<key>/`, `trash/`, and `merged`, where each run mounts its overlay. */
export class State {
  readonly live: string;
  readonly layers: string;
  readonly #trash: string;
  #timer: NodeJS.Timeout | undefined;
  #background: Promise<unknown> = Promise.resolve();

  constructor(
    readonly dir: string,
    readonly rootHelper: RootHelper,
  ) {
    this.live = join(dir, 'live');
    this.layers = join(dir, 'layers');
    this.#trash = join(dir, 'trash');
  }

  async create(): Promise<void> {
    for (const folder of [this.live, this.layers, this.#trash, join(this.dir, 'merged')]) {
      await mkdir(folder, { recursive: true, mode: 0o700 });
    }
  }

  /** Takes a folder away at once, whatever its size. Its files are removed later, many folders to one process. */
  async discard(folder: string): Promise<void> {
    try {
      renameSync(folder, join(this.#trash, randomUUID()));
    } catch (error) {
      if (hasCode(error, 'ENOENT')) return;
      // On a full disk even a new name may not fit.
      if (!hasCode(error, 'ENOSPC', 'EDQUOT')) throw error;
      await this.rootHelper.run(['rm', '-rf', '--one-file-system', '--', folder]);
    }
    this.#timer ??= setTimeout(() => void this.emptyTrash(), EMPTY_AFTER_MS).unref();
  }

  /** Also waits for all work that `later` queued. */
  emptyTrash(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return this.later(async () => {
      const names = await namesIn(this.#trash);
      while (names.length > 0) {
        const command = ['rm', '-rf', '--one-file-system', '--', ...names.splice(0, REMOVED_AT_ONCE)];
        // Another process of this home may be removing the same folders.
        await this.rootHelper.run(command, { cwd: this.#trash, tolerant: true });
      }
    });
  }

  /** Queues work that nothing depends on. What fails is left for the next time. */
  later(task: () => Promise<void>): Promise<void> {
    const done = this.#background.then(task).catch(() => undefined);
    this.#background = done;
    return done;
  }
}

export async function namesIn(folder: string): Promise<string[]> {
  try {
    return await readdir(folder);
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return [];
    throw error;
  }
}

export function writeRecord(path: string, record: object): void {
  const draft = `${path}.${randomUUID()}`;
  writeFileSync(draft, JSON.stringify({ version: RECORD_VERSION, ...record }));
  renameSync(draft, path);
}

/** For a run's notes of its processes. One that a power cut tore counts as absent, as those processes are gone. */
export async function readRecord<T>(path: string): Promise<T | undefined> {
  const bytes = await readIfPresent(path);
  try {
    const record = JSON.parse(String(bytes));
    return record.version === RECORD_VERSION ? record : undefined;
  } catch {
    return undefined;
  }
}
