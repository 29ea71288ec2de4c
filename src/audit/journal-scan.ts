import { RECORD_SEALED } from '../evidence/record.js';
import type { Entry, RecordSealed } from '../model/events.js';
import { entryHash, GENESIS, type JournalHead, type JournalRow, specIdOf } from '../model/journal.js';
import type { EventOf } from '../model/spec-events.js';
import { threadSubject } from '../model/thread.js';
import type { ThreadEntries } from './receipts.js';
import type { Complain } from './report.js';
import { nameOf } from './sealed-attempt.js';

export interface JournalledAttempt {
  spec: string;
  attempt: number;
  started?: EventOf<'attempt_started'>;
  finished?: EventOf<'attempt_finished'>;
  lost?: EventOf<'attempt_lost'>;
}

export interface JournalledRecord extends RecordSealed {
  seq: number;
}

/** What one pass over the journal keeps. */
export interface JournalScan {
  head: JournalHead;
  entries: number;
  /** Of the entries that were asked for, by `seq`. */
  hashes: Map<number, string>;
  /** By `spec/n`. */
  attempts: Map<string, JournalledAttempt>;
  /** By path. A record that was sealed again is as its last entry says. */
  records: Map<string, JournalledRecord>;
  threads: ThreadEntries;
}

const ATTEMPT_PARTS = new Map([
  ['attempt_started', 'started'],
  ['attempt_finished', 'finished'],
  ['attempt_lost', 'lost'],
]);

/** Past these, one cause would only be told again and again. */
const MAX_COMPLAINTS = 10;

/** Checks the chain as it reads. `visit` sees every entry. */
export function scanJournal(
  rows: Iterable<JournalRow>,
  wanted: Set<number>,
  visit: (row: JournalRow) => void,
  complain: Complain,
): JournalScan {
  const scan: JournalScan = {
    head: { seq: 0, hash: GENESIS },
    entries: 0,
    hashes: new Map([[0, GENESIS]]),
    attempts: new Map(),
    records: new Map(),
    threads: new Map(),
  };
  let complaints = 0;
  for (const row of rows) {
    const problem = linkProblem(scan.head, row);
    if (problem && complaints++ < MAX_COMPLAINTS) complain('journal', problem);
    if (wanted.has(row.seq)) scan.hashes.set(row.seq, row.hash);
    scan.head = { seq: row.seq, hash: row.hash };
    scan.entries += 1;
    visit(row);
    try {
      collect(scan, row);
    } catch {
      complain('journal', `Entry ${row.seq} (${row.type}) does not hold the data of its type.`);
    }
  }
  if (complaints > MAX_COMPLAINTS) complain('journal', `${complaints - MAX_COMPLAINTS} more entries are out of place.`);
  return scan;
}

function linkProblem(before: JournalHead, row: JournalRow): string | undefined {
  const gap = row.seq - before.seq - 1;
  if (gap > 0)
    return gap === 1 ? `Entry ${row.seq - 1} is missing.` : `Entries ${before.seq + 1} to ${row.seq - 1} are missing.`;
  const intact = entryHash(row) === row.hash;
  if (row.prev !== before.hash) {
    return `Entry ${row.seq} does not follow entry ${before.seq}: the journal was reordered or rewritten there.`;
  }
  return intact ? undefined : `Entry ${row.seq} (${row.type} of ${row.subject}) has changed.`;
}

function collect({ attempts, records, threads }: JournalScan, row: JournalRow): void {
  const { seq, subject, type, data } = row;
  if (subject.startsWith(threadSubject(''))) {
    if (!threads.has(subject)) threads.set(subject, []);
    threads.get(subject)?.push({ ...row, data: { ...JSON.parse(data) } } as Entry);
  }
  if (type === RECORD_SEALED) {
    const sealed: RecordSealed = JSON.parse(data);
    records.set(String(sealed.path), { ...sealed, path: String(sealed.path), seq });
  }
  const spec = specIdOf(subject);
  const part = ATTEMPT_PARTS.get(type);
  if (spec === undefined || !part) return;
  const event = JSON.parse(data);
  const known: JournalledAttempt = { spec, attempt: Number(event.attempt) };
  attempts.set(nameOf(known), { ...known, ...attempts.get(nameOf(known)), [part]: event });
}
