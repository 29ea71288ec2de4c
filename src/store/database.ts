import { createRequire } from 'node:module';
import type Libsql from 'libsql';
import { EnvironmentError } from '../model/errors.js';
import { MIGRATIONS } from './migrations.js';

// `require` spares `relay status` the cost of parsing a CommonJS module for its exports.
export const Connection: typeof Libsql = createRequire(import.meta.url)('libsql');

type Parameter = string | number | null;

/** SQLite with cached statements and transactions that nest. */
export class Database {
  readonly #connection: Libsql.Database;
  readonly #statements = new Map<string, Libsql.Statement>();
  #depth = 0;

  constructor(readonly path: string) {
    this.#connection = new Connection(path);
    this.#connection.exec('PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL');
    if (this.#version() !== MIGRATIONS.length) this.transaction(() => this.#migrate(path));
  }

  run(sql: string, ...parameters: Parameter[]): void {
    this.#statement(sql).run(parameters);
  }

  all<Row>(sql: string, ...parameters: Parameter[]): Row[] {
    return this.#statement(sql).all(parameters) as Row[];
  }

  first<Row>(sql: string, ...parameters: Parameter[]): Row | undefined {
    return this.all<Row>(sql, ...parameters)[0];
  }

  /** `work` is synchronous. It holds the write lock throughout, so what it reads stays true. */
  transaction<T>(work: () => T): T {
    const [begin, commit, rollback] =
      this.#depth === 0
        ? ['BEGIN IMMEDIATE', 'COMMIT', 'ROLLBACK']
        : ['SAVEPOINT inner', 'RELEASE inner', 'ROLLBACK TO inner; RELEASE inner'];
    this.#connection.exec(begin);
    this.#depth += 1;
    try {
      const result = work();
      this.#connection.exec(commit);
      return result;
    } catch (error) {
      // On a full disk SQLite has already rolled back.
      if (this.#connection.inTransaction) this.#connection.exec(rollback);
      throw error;
    } finally {
      this.#depth -= 1;
    }
  }

  close(): void {
    this.#connection.close();
  }

  #statement(sql: string): Libsql.Statement {
    const statement = this.#statements.get(sql) ?? this.#connection.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #version(): number {
    return this.first<{ user_version: number }>('PRAGMA user_version')?.user_version ?? 0;
  }

  #migrate(path: string): void {
    const version = this.#version();
    if (version > MIGRATIONS.length) {
      throw new EnvironmentError(`${path} was written by a newer Relay (format ${version}).`, {
        fix: 'Upgrade Relay.',
      });
    }
    for (const migration of MIGRATIONS.slice(version)) this.#connection.exec(migration);
    this.#connection.exec(`PRAGMA user_version = ${MIGRATIONS.length}`);
  }
}
