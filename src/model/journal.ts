import { sha256 } from './digest.js';

export const JOURNAL_VERSION = 1;

/** The `prev` of the first entry. */
export const GENESIS = '0'.repeat(64);

/** An entry as stored. `data` is JSON text, and is hashed as text, so no canonical form is needed. */
export interface JournalRow {
  seq: number;
  at: string;
  /** What the entry is about: `spec:<id>`, `home`, and so on. */
  subject: string;
  type: string;
  data: string;
  prev: string;
  hash: string;
}

export interface JournalHead {
  seq: number;
  hash: string;
}

export function entryHash({ seq, at, subject, type, data, prev }: Omit<JournalRow, 'hash'>): string {
  return sha256([JOURNAL_VERSION, seq, at, subject, type, data, prev].join('\n'));
}

export function specSubject(id: string): string {
  return `spec:${id}`;
}

export function specIdOf(subject: string): string | undefined {
  return subject.startsWith('spec:') ? subject.slice('spec:'.length) : undefined;
}
