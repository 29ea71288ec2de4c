import type { DataOf, Entry, EventType, JournalEvent } from '../model/events.js';
import { entryHash, GENESIS, type JournalHead, type JournalRow, specSubject } from '../model/journal.js';
import type { Need, NeedBody } from '../model/need.js';
import { AttemptProgress } from '../model/progress.js';
import type { SpecEvent } from '../model/spec-events.js';
import { type SpecRecord, statusOf } from '../model/spec-record.js';
import { transition } from '../model/spec-state.js';
import { Database } from './database.js';
import { Holders } from './holders.js';
import { InboxIndex } from './inbox-index.js';
import { Leases } from './leases.js';
import { type Notice, Outbox } from './outbox.js';
import type { Unpromoted } from './queue.js';
import { Queue } from './queue.js';
import { Tallies } from './tallies.js';

export interface EntryFilter<Type extends EventType = EventType> {
  subject?: string;
  type?: Type;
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

  isHeld(subject: string): boolean {
    return this.leases.holder(subject) !== undefined;
  }

  transaction<T>(work: () => T): T {
    return this.database.transaction(work);
  }

  /** Journals something that is not a spec's event, and with it any notice that it calls for. */
  append<Type extends EventType>(subject: string, type: Type, data: DataOf<Type>, notice?: Notice): JournalRow {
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
      return { ...row, hash };
    });
  }

  record(subject: string, { type, ...data }: JournalEvent, notice?: Notice): JournalRow {
    return this.append(subject, type, data, notice);
  }

  /** Journals a spec's event, or throws a Refusal and stores nothing. */
  apply(id: string, event: SpecEvent): SpecRecord | undefined {
    return this.transaction(() => {
      const { seq, at } = this.record(specSubject(id), event);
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
      // The owner has heard of work that is only rebuilt.
      if (event.type === 'attempt_finished' && event.passed && before?.seed?.kind !== 'rebuild')
        this.outbox.add(seq, { event: 'passed', about: id, message: `The work is on the branch ${after.branch}.` });
      return after;
    });
  }

  head(): JournalHead {
    const last = this.database.first<JournalHead>('SELECT seq, hash FROM journal ORDER BY seq DESC LIMIT 1');
    return last ?? { seq: 0, hash: GENESIS };
  }

  /** Where the journal stood at that time. */
  seqAt(time: Date): number {
    const sql = 'SELECT seq FROM journal WHERE at < ? ORDER BY seq DESC LIMIT 1';
    return this.database.first<{ seq: number }>(sql, time.toISOString())?.seq ?? 0;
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

  entries<Type extends EventType = EventType>(filter: EntryFilter<Type> = {}): Entry<Type>[] {
    return Array.from(this.rows(filter), parsed<Type>);
  }

  last<Type extends EventType = EventType>({
    subject,
    type,
  }: Omit<EntryFilter<Type>, 'after'>): Entry<Type> | undefined {
    const { where, values } = conditions(subject, type);
    const row = this.database.first<JournalRow>(
      `SELECT * FROM journal WHERE ${where} ORDER BY seq DESC LIMIT 1`,
      ...values,
    );
    return row && parsed<Type>(row);
  }

  /** The subjects whose last entry of these types is one of `opening`, oldest first. The others are not read. */
  openSubjects(opening: EventType[], closing: EventType[]): string[] {
    const sql = `SELECT subject FROM (
        SELECT subject, min(seq) AS first, max(seq) AS last FROM journal
        WHERE type IN (SELECT value FROM json_each(?1)) GROUP BY subject
      ) AS opened WHERE NOT EXISTS (
        SELECT 1 FROM journal WHERE subject = opened.subject AND seq > last AND +type IN (SELECT value FROM json_each(?2))
      ) ORDER BY first`;
    return this.database
      .all<{ subject: string }>(sql, JSON.stringify(opening), JSON.stringify(closing))
      .map(({ subject }) => subject);
  }

  attemptEntries(id: string, attempt: number): Entry[] {
    return this.entries({ subject: specSubject(id) }).filter(
      ({ data }) => 'attempt' in data && data.attempt === attempt,
    );
  }

  /** How far an attempt has come; by default the spec's latest. */
  progress(id: string, attempt?: number): AttemptProgress {
    const subject = specSubject(id);
    if (attempt) return new AttemptProgress(this.attemptEntries(id, attempt));
    return new AttemptProgress(this.entries({ subject, after: this.last({ subject, type: 'attempt_started' })?.seq }));
  }

  /** Working notes, such as a running total or when the inbox was last read. They are no part of the record. */
  mark(name: string): string | undefined {
    return this.database.first<{ value: string }>('SELECT value FROM marks WHERE name = ?', name)?.value;
  }

  setMark(name: string, value: string): void {
    if (this.mark(name) !== value) this.database.run('INSERT OR REPLACE INTO marks VALUES (?, ?)', name, value);
  }

  unpromoted(): Unpromoted | undefined {
    return JSON.parse(this.mark('unpromoted') ?? 'null') ?? undefined;
  }

  setUnpromoted(unpromoted: Unpromoted): void {
    this.setMark('unpromoted', JSON.stringify(unpromoted));
  }

  /** Needs that take git or a forge to find out, as last found. Others are derived from the journal. */
  foundNeeds(): Need[] {
    const sql = "SELECT value FROM marks WHERE name GLOB 'need:*' AND value != '' ORDER BY name";
    return this.database.all<{ value: string }>(sql).map(({ value }) => JSON.parse(value));
  }

  foundNeed(subject: string): Need | undefined {
    return JSON.parse(this.mark(`need:${subject}`) || 'null') ?? undefined;
  }

  setFoundNeed(subject: string, need: NeedBody | undefined): void {
    if (need || this.foundNeed(subject))
      this.setMark(`need:${subject}`, need ? JSON.stringify({ subject, ...need }) : '');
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

function parsed<Type extends EventType>(row: JournalRow): Entry<Type> {
  return { ...row, data: JSON.parse(row.data) } as Entry<Type>;
}
