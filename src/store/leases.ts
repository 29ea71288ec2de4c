import type { Database } from './database.js';
import type { Holders } from './holders.js';

/** A lease lasts until it is released or its holder is proved dead. No clock can end it under a living holder. */
export class Leases {
  /** Leases given up while the database could not be written, as on a full disk. */
  readonly #unreleased = new Set<string>();

  constructor(
    private readonly database: Database,
    private readonly holders: Holders,
  ) {}

  /** Not re-entrant: a holder that has the lease is refused too, which keeps its own tasks apart. */
  acquire(subject: string, holder: string): boolean {
    this.holders.register();
    return this.database.transaction(() => {
      if (this.holder(subject)) return false;
      this.database.run('INSERT OR REPLACE INTO leases VALUES (?, ?)', subject, holder);
      this.#unreleased.delete(`${subject} ${holder}`);
      return true;
    });
  }

  release(subject: string, holder: string): void {
    this.#unreleased.add(`${subject} ${holder}`);
    this.database.run('DELETE FROM leases WHERE subject = ? AND holder = ?', subject, holder);
    this.#unreleased.delete(`${subject} ${holder}`);
  }

  /** The holder, unless there is none or it is proved dead. */
  holder(subject: string): string | undefined {
    const holder = this.lastHolder(subject);
    return holder && this.holders.livenessOf(holder) !== 'dead' ? holder : undefined;
  }

  /** The subjects that a living process holds. */
  held(): string[] {
    return this.database
      .all<{ subject: string }>('SELECT subject FROM leases')
      .flatMap(({ subject }) => (this.holder(subject) ? subject : []));
  }

  /** Whoever took the lease and has not released it, alive or not. */
  lastHolder(subject: string): string | undefined {
    const holder = this.database.first<{ holder: string }>(
      'SELECT holder FROM leases WHERE subject = ?',
      subject,
    )?.holder;
    return this.#unreleased.has(`${subject} ${holder}`) ? undefined : holder;
  }
}
