import type { Database } from './database.js';
import type { Holders } from './holders.js';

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

interface Row {
  seq: number;
  notice: string;
  tries: number;
  due: number;
  sender: string | null;
}

/** Notices not yet sent. Each is added in the transaction that journals its cause. */
export class Outbox {
  constructor(
    private readonly database: Database,
    private readonly holders: Holders,
  ) {}

  add(seq: number, notice: Notice): void {
    this.database.run('INSERT INTO outbox (seq, notice) VALUES (?, ?)', seq, JSON.stringify(notice));
  }

  due(now: number): PendingNotice[] {
    return this.database
      .all<Row>('SELECT * FROM outbox WHERE due <= ? OR sender IS NOT NULL ORDER BY seq LIMIT 100', now)
      .filter((row) => this.#isDue(row, now))
      .map(({ seq, notice, tries }) => ({ ...JSON.parse(notice), seq, tries }));
  }

  /** Keeps a notice from others until `until`, or until `sender` dies. False if another has taken or settled it. */
  claim(seq: number, sender: string, now: number, until: number): boolean {
    this.holders.register();
    return this.database.transaction(() => {
      const row = this.database.first<Row>('SELECT * FROM outbox WHERE seq = ?', seq);
      if (!row || !this.#isDue(row, now)) return false;
      this.database.run('UPDATE outbox SET due = ?, sender = ? WHERE seq = ?', until, sender, seq);
      return true;
    });
  }

  postpone(seq: number, due: number): void {
    this.database.run('UPDATE outbox SET tries = tries + 1, due = ?, sender = NULL WHERE seq = ?', due, seq);
  }

  remove(seq: number): void {
    this.database.run('DELETE FROM outbox WHERE seq = ?', seq);
  }

  #isDue({ due, sender }: Row, now: number): boolean {
    return due <= now || (sender !== null && this.holders.livenessOf(sender) === 'dead');
  }
}
