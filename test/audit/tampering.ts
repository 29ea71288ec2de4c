import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { verifyHome } from '../../src/audit/verify-home.js';
import { openHome } from '../../src/config/home.js';
import { sha256 } from '../../src/model/digest.js';
import { tempDir } from '../support/temp.js';

/** A copy of a home to damage. */
export class Copy {
  readonly dir = tempDir();

  constructor(home: string) {
    execFileSync('sh', ['-c', 'tar -c -C "$1" --exclude ./sandboxes . | tar -x -C "$2"', 'sh', home, this.dir]);
  }

  path(name: string): string {
    return join(this.dir, name);
  }

  edit(name: string, change: (text: string) => string): string {
    const text = change(readFileSync(this.path(name), 'utf8'));
    writeFileSync(this.path(name), text);
    return sha256(text);
  }

  /** Gives the rows of the last statement. */
  sql(...statements: string[]) {
    const database = new Database(this.path('relay.db'));
    database.exec('DROP TRIGGER IF EXISTS journal_keeps_entries; DROP TRIGGER IF EXISTS journal_keeps_content');
    const rows = statements.map((statement) => database.prepare(statement).all()).at(-1);
    database.close();
    return rows;
  }

  async problems(options = {}): Promise<string[]> {
    const { problems } = await verifyHome(openHome(this.dir), options);
    return problems.map(({ where, message }) => `${where}: ${message}`);
  }
}
