import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { type FSWatcher, watch } from 'chokidar';

/** Reports the name of each file that is touched in a folder, at once, and follows the folder if it is replaced. */
export class FolderWatcher {
  #watcher: FSWatcher | undefined;
  #watched: string | undefined;

  constructor(
    private readonly folder: string,
    private readonly onTouch: (name: string) => void,
  ) {}

  /** True if it has only now begun to watch, so that events may have been missed. */
  async ensure(): Promise<boolean> {
    const stats = statSync(this.folder, { throwIfNoEntry: false });
    const identity = stats && `${stats.ino}:${stats.birthtimeMs}`;
    if (identity === this.#watched) return false;
    await this.close();
    if (!identity) return false;
    // With every file ignored, chokidar keeps no list of them, and a large inbox costs nothing. Raw events still come.
    const watcher = watch(this.folder, { depth: 0, backend: 'native', ignored: (path) => path !== this.folder });
    this.#watcher = watcher;
    this.#watched = identity;
    watcher.on('raw', (_event, path) => path && this.onTouch(basename(path)));
    await new Promise<void>((resolve, reject) => {
      watcher.once('ready', resolve).on('error', (error) => {
        this.#watched = undefined;
        reject(error);
      });
    });
    return true;
  }

  async close(): Promise<void> {
    await this.#watcher?.close();
    this.#watcher = undefined;
    this.#watched = undefined;
  }
}
