import { livenessOf } from '../host/process-identity.js';
import type { Database } from './database.js';

/** A lease lasts until it is released or its holder is proved dead. No clock can end it under a living holder. */
export class Leases {
  constructor(private readonly database: Database) {}

  /** Not re-entrant: a holder that has the lease is refused too, which keeps its own tasks apart. */
  acquire(subject: string, holder: string): boolean {
    return this.database.transaction(() => {
      if (this.holder(subject)) return false;
      this.database.run('INSERT OR REPLACE INTO leases VALUES (?, ?)', subject, holder);
      return true;
    });
  }

  release(subject: string, holder: string): void {
    this.database.run('DELETE FROM leases WHERE subject = ? AND holder = ?', subject, holder);
  }

  /** The holder, unless there is none or it is proved dead. */
  holder(subject: string): string | undefined {
    const holder = this.database.first<{ holder: string }>(
      'SELECT holder FROM leases WHERE subject = ?',
      subject,
    )?.holder;
    return holder && livenessOf(holder) !== 'dead' ? holder : undefined;
  }
}
