import {
  entryHash,
  GENESIS,
  type JournalEntry,
  type JournalHead,
  type JournalRow,
  specSubject,
} from '../model/journal.js';
import type { SpecEvent } from '../model/spec-events.js';
import { type SpecRecord, statusOf } from '../model/spec-record.js';
import { transition } from '../model/spec-state.js';
import { Database } from './database.js';
import { Holders } from './holders.js';
import { InboxIndex } from './inbox-index.js';
import { Leases } from './leases.js';
import { type Notice, Outbox } from './outbox.js';
import { Queue } from './queue.js';
import { Tallies } from './tallies.js';

export interface EntryFilter {
  subject?: string;
  type?: string;
  /** Only entries with a greater `seq`. */
  after?: number;
}

const PAGE = 2000;

/** The hash-chained journal, and the queue that is derived from it in the same transaction. */
export class Store extends Queue {
  readonly holders = new Holders(this.database.path);
  readonly leases = new Leases(this.database, this.holders);
  readonly outbox = new Outbox(this.database, this.holders);
  readonly tallies = new Tallies(this.database);
  readonly inbox = new InboxIndex(this.database);

  transaction<T>(work: () => T): T {
    return this.database.transaction(work);
  }

  /** Journals something that is not a spec's event, and with it any notice that it calls for. */
  append<Data>(subject: string, type: string, data: Data, notice?: Notice): JournalEntry<Data> {
    return this.transaction(() => {
      const { seq, hash: prev } = this.head();
      const row = { seq: seq + 1, at: new Date().toISOString(), subject, type, data: JSON.stringify(data), prev };
      const hash = entryHash(row);
      this.database.run(
        'INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?, ?)',
        row.seq,
        row.at,
        subject,
        type,
        row.data,
        prev,
        hash,
      );
      if (notice) this.outbox.add(row.seq, notice);
      return { ...row, data, hash };
    });
  }

  /** Journals a spec's event, or throws a Refusal and stores nothing. The entry's data is the event without `type`. */
  apply(id: string, event: SpecEvent): SpecRecord | undefined {
    return this.transaction(() => {
      const { type, ...data } = event;
      const { seq, at } = this.append(specSubject(id), type, data);
      const before = this.spec(id);
      const after = transition(id, before, event, at);
      if (!after) {
        this.database.run('DELETE FROM specs WHERE id = ?', id);
        return undefined;
      }
      this.database.run(
        `INSERT INTO specs VALUES (?1, ?2, ?3, ?3, ?4, ?5)
         ON CONFLICT (id) DO UPDATE SET state = ?2, last_seq = ?3, status = ?4, record = ?5`,
        id,
        after.state,
        seq,
        JSON.stringify(statusOf(after)),
        JSON.stringify(after),
      );
      const notice = noticeOf(before, after);
      if (notice) this.outbox.add(seq, notice);
      return after;
    });
  }

  head(): JournalHead {
    const last = this.database.first<JournalHead>('SELECT seq, hash FROM journal ORDER BY seq DESC LIMIT 1');
    return last ?? { seq: 0, hash: GENESIS };
  }

  /** In order, as stored. Read by pages, so the caller may write while it reads. */
  *rows({ subject, type, after = 0 }: EntryFilter = {}): Generator<JournalRow> {
    const { where, values } = conditions(subject, type);
    const sql = `SELECT * FROM journal WHERE ${where} AND seq > ? ORDER BY seq LIMIT ${PAGE}`;
    for (let from = after; ; ) {
      const page = this.database.all<JournalRow>(sql, ...values, from);
      yield* page;
      if (page.length < PAGE) return;
      from = (page.at(-1) as JournalRow).seq;
    }
  }

  entries<Data = unknown>(filter: EntryFilter = {}): JournalEntry<Data>[] {
    return Array.from(this.rows(filter), parsed<Data>);
  }

  last<Data = unknown>({ subject, type }: Omit<EntryFilter, 'after'>): JournalEntry<Data> | undefined {
    const { where, values } = conditions(subject, type);
    const row = this.database.first<JournalRow>(
      `SELECT * FROM journal WHERE ${where} ORDER BY seq DESC LIMIT 1`,
      ...values,
    );
    return row && parsed<Data>(row);
  }

  /** Working notes, such as a running total or when the inbox was last read. They are no part of the record. */
  mark(name: string): string | undefined {
    return this.database.first<{ value: string }>('SELECT value FROM marks WHERE name = ?', name)?.value;
  }

  setMark(name: string, value: string): void {
    if (this.mark(name) !== value) this.database.run('INSERT OR REPLACE INTO marks VALUES (?, ?)', name, value);
  }

  close(): void {
    this.database.close();
  }
}

export function openStore(path: string): Store {
  return new Store(new Database(path));
}

function conditions(subject: string | undefined, type: string | undefined): { where: string; values: string[] } {
  // The unary plus keeps SQLite on the subject's index, which is the narrower.
  const terms = [subject && 'subject = ?', type && (subject ? '+type = ?' : 'type = ?')];
  return { where: terms.filter(Boolean).join(' AND ') || 'TRUE', values: [subject, type].filter(Boolean) as string[] };
}

function parsed<Data>(row: JournalRow): JournalEntry<Data> {
  return { ...row, data: JSON.parse(row.data) };
}

function noticeOf(before: SpecRecord | undefined, { id, verdict, branch }: SpecRecord): Notice | undefined {
  if (!verdict || verdict.state === before?.verdict?.state) return undefined;
  if (verdict.state === 'cancelled' || verdict.state === 'merged') return undefined;
  return { event: verdict.state, about: id, message: verdict.notice ?? `The work is on the branch ${branch}.` };
}
