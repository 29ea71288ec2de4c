import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { type FSWatcher, watch } from 'chokidar';

/** Reports the name of each file that is touched in a folder, at once, and follows the folder if it is replaced. */
export class FolderWatcher {
  #watcher: FSWatcher | undefined;
  #watched: string | undefined;
  #nowReady = false;
  #failure: unknown;

  constructor(
    private readonly folder: string,
    private readonly onTouch: (name: string) => void,
    private readonly onReady: () => void,
  ) {}

  /** True when it begins to watch, and again once it is ready, since events may have been missed. */
  async ensure(): Promise<boolean> {
    const [nowReady, failure] = [this.#nowReady, this.#failure];
    [this.#nowReady, this.#failure] = [false, undefined];
    if (failure) throw failure;
    const stats = statSync(this.folder, { throwIfNoEntry: false });
    const identity = stats && `${stats.ino}:${stats.birthtimeMs}`;
    if (identity === this.#watched) return nowReady;
    await this.close();
    if (!identity) return false;
    // With every file ignored, chokidar keeps no list of them, and a large inbox costs nothing. Raw events still come.
    const watcher = watch(this.folder, { depth: 0, backend: 'native', ignored: (path) => path !== this.folder });
    this.#watcher = watcher;
    this.#watched = identity;
    watcher.on('raw', (_event, path) => path && this.onTouch(basename(path)));
    // Chokidar lists the folder before it is ready, and work need not wait for that.
    watcher.once('ready', () => {
      this.#nowReady = true;
      this.onReady();
    });
    watcher.on('error', (error) => {
      this.#watched = undefined;
      this.#failure = error;
    });
    return true;
  }

  async close(): Promise<void> {
    await this.#watcher?.close();
    this.#watcher = undefined;
    this.#watched = undefined;
  }
}
