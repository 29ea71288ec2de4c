import type { Logger } from 'pino';
import type { DaemonPause } from '../needs/needs.js';
import type { Heartbeat } from './heartbeat.js';

/** The reasons for which the daemon has stopped starting work by itself. Other processes read them from its heartbeat. */
export class Pauses {
  readonly #details = new Map<DaemonPause['code'], string>();

  constructor(
    private readonly heartbeat: Heartbeat,
    private readonly log: Logger,
  ) {}

  get all(): DaemonPause[] {
    return [...this.#details].map(([code, detail]) => ({ code, detail }));
  }

  detail(code: DaemonPause['code']): string | undefined {
    return this.#details.get(code);
  }

  set(code: DaemonPause['code'], detail: string | undefined): void {
    if (this.#details.get(code) === detail) return;
    if (detail === undefined) {
      this.#details.delete(code);
      this.log.info(`mended: ${code}`);
    } else {
      this.#details.set(code, detail);
    }
    this.heartbeat.say(this.all);
  }
}
