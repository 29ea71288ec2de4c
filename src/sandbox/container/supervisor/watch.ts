import { setTimeout as sleep } from 'node:timers/promises';
import type { Link } from './link.js';
import type { Settings } from './protocol.js';
import { scratchFolders } from './scratch.js';
import { diskUsage, readUsage, type Usage } from './usage.js';

const POLL_MS = 250;
/** Walking the workspace gets at most this share of the time. */
const WALK_SHARE = 0.05;

type Limit = 'memory' | 'pids' | 'disk';

/** Follows one run: reports its CPU time, which is also the sign of life, and calls `stop` at a limit. */
export class Watch {
  readonly #before = readUsage();
  readonly #over = new AbortController();
  readonly #timer = setInterval(() => this.#poll(), POLL_MS);

  constructor(
    private readonly link: Link,
    private readonly settings: Settings,
    private readonly stop: (limit: Limit) => void,
  ) {
    this.#watchDisk().catch(() => undefined);
  }

  /** For a limit that the command met since the last poll. */
  check(usage: Usage = readUsage()): void {
    if (usage.memoryKills > this.#before.memoryKills) this.stop('memory');
    else if (usage.refusedForks > this.#before.refusedForks || usage.tasks > this.settings.pids) this.stop('pids');
  }

  end(): void {
    clearInterval(this.#timer);
    this.#over.abort();
  }

  #poll(): void {
    const usage = readUsage();
    this.link.tell({ kind: 'alive', cpuMs: usage.cpuMs && usage.cpuMs - (this.#before.cpuMs ?? 0) });
    this.check(usage);
  }

  async #watchDisk(): Promise<void> {
    const { signal } = this.#over;
    const folders = [this.settings.written, ...scratchFolders(this.settings)];
    for (let pause = 2 * POLL_MS; ; ) {
      await sleep(pause, undefined, { signal });
      const start = performance.now();
      const bytes = await diskUsage(folders, signal);
      if (bytes > this.settings.diskBytes && !signal.aborted) return this.stop('disk');
      pause = Math.max(2 * POLL_MS, (performance.now() - start) / WALK_SHARE);
    }
  }
}
