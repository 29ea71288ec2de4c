import type { Usage } from '../model/formats.js';
import { NO_USAGE, totalUsage } from '../model/usage.js';
import type { Database } from './database.js';

export interface Tally {
  /** In UTC, as 2026-01-31. */
  day: string;
  name: string;
  count: number;
  sum: number;
}

const RANGE = 'seq > ?1 AND seq <= ?2';
const DAY = 'substr(at, 1, 10) AS day';
/** A review is charged to its examination's key. The entry that began the examination tells of which kind it is. */
const EXAMINED = `SELECT start.subject FROM journal AS start WHERE start.type = 'examining' AND start.seq < journal.seq
  AND 'examination:' || (start.data ->> 'key') = journal.subject ORDER BY start.seq DESC LIMIT 1`;
const REVIEWED = `CASE (${EXAMINED}) WHEN 'train:checks' THEN 'train' WHEN 'revert:checks' THEN 'revert' ELSE 'promotion' END`;
const ROLE = `coalesce(data ->> 'role', iif(type = 'review_spent', ${REVIEWED}, replace(type, '_spent', '')))`;
const SPENT = `SELECT ${DAY}, ${ROLE} AS name, coalesce(data -> 'usage', data) AS usage FROM journal
  WHERE type IN ('spent', 'plan_spent', 'thread_spent', 'review_spent') AND ${RANGE}`;
const USAGE_FIELDS = [...Object.keys(NO_USAGE), 'estimated_usd'];

/** Totals over a stretch of the journal, added up by SQLite so that no entry is parsed here. */
export class Tallies {
  constructor(private readonly database: Database) {}

  outcomes(after: number, upTo: number): Tally[] {
    return this.database.all(
      `SELECT ${DAY}, data ->> 'outcome' AS name, count(*) AS count, count(*) AS sum
       FROM journal WHERE type = 'attempt_finished' AND ${RANGE} GROUP BY day, name`,
      after,
      upTo,
    );
  }

  /** By role. `sum` is in dollars, and `count` in tokens. */
  spending(after: number, upTo: number): Tally[] {
    return this.database.all(
      `SELECT day, name, total(usage ->> 'usd') AS sum, total((usage ->> 'input_tokens') + (usage ->> 'output_tokens')) AS count
       FROM (${SPENT}) GROUP BY day, name`,
      after,
      upTo,
    );
  }

  /** By role. */
  usage(after: number, upTo: number): Record<string, Usage> {
    const totals = USAGE_FIELDS.map((field) => `total(usage ->> '${field}') AS ${field}`).join(', ');
    const rows = this.database.all<Usage & { name: string }>(
      `SELECT name, ${totals} FROM (${SPENT}) GROUP BY name`,
      after,
      upTo,
    );
    return Object.fromEntries(rows.map(({ name, ...usage }) => [name, totalUsage([usage])]));
  }

  /** By step, whatever its round. `sum` is in seconds. */
  phases(after: number, upTo: number): Tally[] {
    const began = `SELECT at FROM journal AS start
      WHERE start.subject = done.subject AND start.seq < done.seq AND +start.type = 'step_started' ORDER BY seq DESC LIMIT 1`;
    return this.database.all(
      `SELECT ${DAY}, rtrim(data ->> 'step', '-0123456789') AS name, count(*) AS count,
         total(julianday(at) - julianday((${began}))) * 86400 AS sum
       FROM journal AS done WHERE type = 'step_finished' AND ${RANGE} GROUP BY day, name`,
      after,
      upTo,
    );
  }
}
