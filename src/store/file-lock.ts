import { mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hasCode } from '../model/errors.js';
import { Connection } from './database.js';

// Node cannot call fcntl(2), but SQLite locks its files with it. An empty database is therefore a lock that every
// PID namespace sees, that no copy of the file inherits, and that the kernel drops when its process ends.

/** Makes a file that is locked until `close`. It gets its name only once it is locked. */
export function createLocked(path: string): { close(): void } {
  mkdirSync(dirname(path), { recursive: true });
  const draft = join(dirname(path), `.${crypto.randomUUID()}`);
  const connection = new Connection(draft);
  connection.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE');
  renameSync(draft, path);
  return connection;
}

export function isLocked(path: string): boolean {
  const connection = new Connection(path);
  try {
    connection.exec('PRAGMA schema_version');
    return false;
  } catch (error) {
    if (hasCode(error, 'SQLITE_BUSY')) return true;
    throw error;
  } finally {
    connection.close();
  }
}
