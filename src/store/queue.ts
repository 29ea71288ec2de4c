import type { EventType } from '../model/events.js';
import { specSubject } from '../model/journal.js';
import { INTERRUPTED_REASON } from '../model/setback.js';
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
export abstract class Queue {
  constructor(protected readonly database: Database) {}

  /** Whether a living process works on this subject. */
  abstract isHeld(subject: string): boolean;

  /** SQL for a spec's state and status as they are shown. One whose process has died is queued, as it will be journalled. */
  #shown(): { inStates: string; state: string; status: string } {
    const dead = this.database
      .all<{ id: string; rowid: number }>("SELECT id, rowid FROM specs WHERE state = 'running'")
      .flatMap(({ id, rowid }) => (this.isHeld(specSubject(id)) ? [] : rowid));
    if (dead.length === 0) return { inStates: IN_STATES, state: 'state', status: STATUS };
    const isDead = `state = 'running' AND specs.rowid IN (${dead.join()})`;
    const state = `iif(${isDead}, 'queued', state)`;
    const queued = `json_set(status, '$.state', 'queued', '$.reason', '${INTERRUPTED_REASON}')`;
    return { inStates: IN_STATES.replace('state', state), state, status: `iif(${isDead}, ${queued}, ${STATUS})` };
  }

  #statuses(sql: string, ...values: (string | number)[]): SpecStatus[] {
    return this.database.all<{ status: string }>(sql, ...values).map(({ status }) => JSON.parse(status));
  }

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
    const { inStates, status } = this.#shown();
    const sql = `SELECT ${status} AS status FROM specs WHERE rowid IN (SELECT rowid FROM specs WHERE ${inStates} ORDER BY last_seq DESC LIMIT ?) ORDER BY last_seq DESC`;
    return this.#statuses(sql, JSON.stringify(states), limit);
  }

  /** A page of those whose id or goal holds the text, the most recently changed first. */
  find(states: readonly SpecState[], text: string, limit: number, offset: number): SpecStatus[] {
    const { inStates, status } = this.#shown();
    const holds = "(?2 = '' OR instr(lower(id || ' ' || coalesce(status ->> 'goal', '')), lower(?2)))";
    const sql = `SELECT ${status} AS status FROM specs WHERE ${inStates} AND ${holds} ORDER BY last_seq DESC LIMIT ?3 OFFSET ?4`;
    return this.#statuses(sql, JSON.stringify(states), text, limit, offset);
  }

  status(id: string): SpecStatus | undefined {
    return this.#statuses(`SELECT ${this.#shown().status} AS status FROM specs WHERE id = ?`, id)[0];
  }

  /** The ids of those that are in this state now, and have had an entry of this type since `after`. The latest first. */
  changedBy(type: EventType, state: SpecState, after: number): string[] {
    const sql = `SELECT id FROM specs WHERE state = ?1 AND last_seq > ?3 AND EXISTS (
      SELECT 1 FROM journal WHERE subject = 'spec:' || id AND seq > ?3 AND +type = ?2) ORDER BY last_seq DESC`;
    return this.database.all<{ id: string }>(sql, state, type, after).map(({ id }) => id);
  }

  /** The most recently changed first. */
  idsIn(state: SpecState): string[] {
    const sql = 'SELECT id FROM specs WHERE state = ? ORDER BY last_seq DESC';
    return this.database.all<{ id: string }>(sql, state).map(({ id }) => id);
  }

  /** The attempts in which a worker ran. The others only rebuilt or graded work that was there. */
  workerAttempts(id: string): number {
    const sql = `SELECT count(DISTINCT data ->> 'attempt') AS n FROM journal
      WHERE subject = ? AND +type = 'step_started' AND data ->> 'step' LIKE 'work-%'`;
    return this.database.first<{ n: number }>(sql, specSubject(id))?.n ?? 0;
  }

  counts(): Partial<Record<SpecState, number>> {
    const sql = `SELECT ${this.#shown().state} AS shown, count(*) AS n FROM specs GROUP BY shown`;
    return Object.fromEntries(
      this.database.all<{ shown: SpecState; n: number }>(sql).map(({ shown, n }) => [shown, n]),
    );
  }

  /** Every SpecStatus as a JSON array, joined by SQLite so that none is parsed on the way. An audit wants them `asStored`. */
  statusJson({ asStored = false } = {}): string {
    const sql = `SELECT group_concat(${asStored ? STATUS : this.#shown().status}, ',' || char(10)) AS joined FROM specs`;
    return `[${this.database.first<{ joined: string | null }>(sql)?.joined ?? ''}]`;
  }
}
