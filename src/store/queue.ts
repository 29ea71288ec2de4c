import { specSubject } from '../model/journal.js';
import { SPEC_STATES, type SpecRecord, type SpecState, type SpecStatus } from '../model/spec-record.js';
import type { Database } from './database.js';

const IN_STATES = 'state IN (SELECT value FROM json_each(?))';

/** The merged specs that `main` lacks. `seen` are the fingerprints of the `files` that hold the branches, as of then. */
export interface Unpromoted {
  specs: string[];
  /** Reverted specs that it still has. */
  reverts?: string[];
  files: string[];
  /** Absent until the branches have been looked at since the last merge. */
  seen?: string[];
}

/** A SpecStatus, with `on_main` where it is merged or reverted. Until the branches have been looked at, nothing counts as on `main`. */
const STATUS = `iif(state = 'merged', json_set(status, '$.on_main', json(iif(
  EXISTS (SELECT 1 FROM marks WHERE name = 'unpromoted') AND
  specs.id NOT IN (SELECT each.value FROM marks, json_each(marks.value, '$.specs') AS each WHERE name = 'unpromoted'),
  'true', 'false'))), iif(
  state = 'cancelled' AND specs.id IN (SELECT each.value FROM marks, json_each(marks.value, '$.reverts') AS each WHERE name = 'unpromoted'),
  json_set(status, '$.on_main', json('true')), status))`;

/** Reads the specs that the journal has given rise to. */
export class Queue {
  constructor(protected readonly database: Database) {}

  spec(id: string): SpecRecord | undefined {
    const row = this.database.first<{ record: string }>('SELECT record FROM specs WHERE id = ?', id);
    return row && JSON.parse(row.record);
  }

  /** `spec`, for a walk that meets the same ones many times. */
  lookup(): (id: string) => SpecRecord | undefined {
    const known = new Map<string, SpecRecord | undefined>();
    return (id) => (known.has(id) ? known : known.set(id, this.spec(id))).get(id);
  }

  /** In order of arrival. */
  specs(states: readonly SpecState[] = SPEC_STATES): SpecRecord[] {
    const sql = `SELECT record FROM specs WHERE ${IN_STATES} ORDER BY first_seq`;
    return this.database.all<{ record: string }>(sql, JSON.stringify(states)).map(({ record }) => JSON.parse(record));
  }

  /** Passed work whose merge is stuck, or has to be made again. */
  stuckMerges(): SpecRecord[] {
    const sql =
      "SELECT record FROM specs INDEXED BY specs_stuck WHERE (record ->> '$.merge.status' = 'stuck' OR record ->> '$.remerge') AND state = 'passed' ORDER BY first_seq";
    return this.database.all<{ record: string }>(sql).map(({ record }) => JSON.parse(record));
  }

  /** In order of arrival, read one at a time: the scheduler needs only the first few of a long queue. */
  *eachSpec(state: SpecState): Generator<SpecRecord> {
    const sql = 'SELECT first_seq, record FROM specs WHERE state = ? AND first_seq > ? ORDER BY first_seq LIMIT 1';
    for (let after = 0; ; ) {
      const row = this.database.first<{ first_seq: number; record: string }>(sql, state, after);
      if (!row) return;
      after = row.first_seq;
      yield JSON.parse(row.record);
    }
  }

  /** The most recently changed first. */
  latest(states: readonly SpecState[], limit: number): SpecStatus[] {
    const sql = `SELECT ${STATUS} AS status FROM specs WHERE rowid IN (SELECT rowid FROM specs WHERE ${IN_STATES} ORDER BY last_seq DESC LIMIT ?) ORDER BY last_seq DESC`;
    return this.database
      .all<{ status: string }>(sql, JSON.stringify(states), limit)
      .map(({ status }) => JSON.parse(status));
  }

  /** A page of those whose id or goal holds the text, the most recently changed first. */
  find(states: readonly SpecState[], text: string, limit: number, offset: number): SpecStatus[] {
    const holds = "(?2 = '' OR instr(lower(id || ' ' || coalesce(status ->> 'goal', '')), lower(?2)))";
    const sql = `SELECT ${STATUS} AS status FROM specs WHERE ${IN_STATES} AND ${holds} ORDER BY last_seq DESC LIMIT ?3 OFFSET ?4`;
    return this.database
      .all<{ status: string }>(sql, JSON.stringify(states), text, limit, offset)
      .map(({ status }) => JSON.parse(status));
  }

  status(id: string): SpecStatus | undefined {
    const row = this.database.first<{ status: string }>(`SELECT ${STATUS} AS status FROM specs WHERE id = ?`, id);
    return row && JSON.parse(row.status);
  }

  /** The attempts in which a worker ran. The others only rebuilt or graded work that was there. */
  workerAttempts(id: string): number {
    const sql = `SELECT count(DISTINCT data ->> 'attempt') AS n FROM journal
      WHERE subject = ? AND +type = 'step_started' AND data ->> 'step' LIKE 'work-%'`;
    return this.database.first<{ n: number }>(sql, specSubject(id))?.n ?? 0;
  }

  counts(): Partial<Record<SpecState, number>> {
    const rows = this.database.all<{ state: SpecState; n: number }>(
      'SELECT state, count(*) AS n FROM specs GROUP BY state',
    );
    return Object.fromEntries(rows.map(({ state, n }) => [state, n]));
  }

  /** Every SpecStatus as a JSON array, joined by SQLite so that none is parsed on the way. */
  statusJson(): string {
    const sql = `SELECT group_concat(${STATUS}, ',' || char(10)) AS joined FROM specs`;
    return `[${this.database.first<{ joined: string | null }>(sql)?.joined ?? ''}]`;
  }
}
