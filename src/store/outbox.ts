import type { Database } from './database.js';

/** Something that the owner is told. It holds no hidden result. */
export interface Notice {
  event: 'blocked' | 'failed' | 'passed' | 'paused' | 'quarantined' | 'unknown' | 'question';
  /** The spec, thread or program; none for the daemon itself. */
  about?: string;
  message: string;
}

export interface PendingNotice extends Notice {
  /** The journal entry that caused it, which also tells a receiver a repeat. */
  seq: number;
  tries: number;
}

/** Notices not yet sent. Each is added in the transaction that journals its cause. */
export class Outbox {
  constructor(private readonly database: Database) {}

  add(seq: number, notice: Notice): void {
    this.database.run('INSERT INTO outbox (seq, notice) VALUES (?, ?)', seq, JSON.stringify(notice));
  }

  due(now: number): PendingNotice[] {
    return this.database
      .all<{ seq: number; notice: string; tries: number }>(
        'SELECT * FROM outbox WHERE due <= ? ORDER BY seq LIMIT 100',
        now,
      )
      .map(({ seq, notice, tries }) => ({ ...JSON.parse(notice), seq, tries }));
  }

  /** Keeps a notice from other senders until `until`. False if one of them has taken, postponed or removed it. */
  claim(seq: number, now: number, until: number): boolean {
    return this.database.transaction(() => {
      if (!this.database.first('SELECT 1 FROM outbox WHERE seq = ? AND due <= ?', seq, now)) return false;
      this.database.run('UPDATE outbox SET due = ? WHERE seq = ?', until, seq);
      return true;
    });
  }

  postpone(seq: number, due: number): void {
    this.database.run('UPDATE outbox SET tries = tries + 1, due = ? WHERE seq = ?', due, seq);
  }

  remove(seq: number): void {
    this.database.run('DELETE FROM outbox WHERE seq = ?', seq);
  }
}
