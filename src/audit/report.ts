export type ProblemKind =
  'changed' | 'added' | 'missing' | 'signature' | 'format' | 'journal' | 'checkpoint' | 'authority' | 'verdict';

export interface Problem {
  /** An attempt as `spec/n`, a record's folder, `journal`, or `export`. */
  where: string;
  kind: ProblemKind;
  message: string;
}

/** What `verify` found. */
export interface Verification {
  ok: boolean;
  /** The SHA-256 of the public key that everything was checked against. */
  key: string;
  attempts: number;
  records: number;
  journal_entries: number;
  problems: Problem[];
  /** What is not wrong, but could not be vouched for, such as an attempt that is still running. */
  notes: string[];
}

export type Complain = (kind: ProblemKind, message: string) => void;

export class Report {
  attempts = 0;
  records = 0;
  entries = 0;
  readonly problems: Problem[] = [];
  readonly notes: string[] = [];

  constructor(private readonly key: string) {}

  about(where: string): Complain {
    return (kind, message) => void this.problems.push({ where, kind, message });
  }

  finish(): Verification {
    const { key, attempts, records, entries: journal_entries, notes } = this;
    const problems = this.problems.toSorted((a, b) => a.where.localeCompare(b.where, 'en', { numeric: true }));
    return { ok: problems.length === 0, key, attempts, records, journal_entries, problems, notes };
  }
}
