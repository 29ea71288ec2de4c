import type { Logger } from 'pino';
import type { Store } from '../store/store.js';
import type { Heartbeat } from './heartbeat.js';

export type PauseCause = 'config' | 'machine' | 'bad_key';

const TOLD_MARK = 'told-of-pause';

/** The reasons for which the daemon has stopped launching by itself. The owner is told of each once. */
export class Pauses {
  readonly #reasons = new Map<PauseCause, string>();
  #untold: string[] = [];

  constructor(
    private readonly store: Store,
    private readonly heartbeat: Heartbeat,
    private readonly log: Logger,
  ) {}

  get any(): boolean {
    return this.#reasons.size > 0;
  }

  reason(cause: PauseCause): string | undefined {
    return this.#reasons.get(cause);
  }

  set(cause: PauseCause, reason: string | undefined): void {
    if (this.#reasons.get(cause) === reason) return;
    if (reason === undefined) {
      this.#reasons.delete(cause);
      this.log.info(`mended: ${cause}`);
    } else {
      this.#reasons.set(cause, reason);
      this.#untold = [...this.#untold.slice(-10), reason];
      this.log.warn(`paused: ${reason}`);
    }
    this.heartbeat.say([...this.#reasons.values()].join(' ') || null);
  }

  /** Apart from `set`, since on a full disk the journal can take it only later. */
  tell(): void {
    const { store } = this;
    for (const reason of this.#untold) {
      if (store.mark(TOLD_MARK) === reason) continue;
      store.transaction(() => {
        store.append('daemon', 'daemon_paused', { reason }, { event: 'paused', message: reason });
        store.setMark(TOLD_MARK, reason);
      });
    }
    this.#untold = [];
  }

  /** Work has got done, so the same trouble again would be news. */
  forget(): void {
    if (!this.any) this.store.setMark(TOLD_MARK, '');
  }
}
