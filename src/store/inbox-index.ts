import type { Database } from './database.js';

export interface IndexedFile {
  name: string;
  /** The id that it is listed under. */
  spec: string;
  /** Changes when the file or its approval does. */
  fingerprint: string;
  /** 0 where the file is broken, and `spec` is only a guess from its name or its past. */
  parsed: 0 | 1;
}

/** What each inbox file was when last read, so that an unchanged one is not read again. */
export class InboxIndex {
  constructor(private readonly database: Database) {}

  get(name: string): IndexedFile | undefined {
    return this.database.first('SELECT * FROM inbox_files WHERE name = ?', name);
  }

  claiming(spec: string): IndexedFile[] {
    return this.database.all('SELECT * FROM inbox_files WHERE spec = ? ORDER BY name', spec);
  }

  fingerprints(): Map<string, string> {
    const sql = 'SELECT json_group_array(json_array(name, fingerprint)) AS pairs FROM inbox_files';
    return new Map(JSON.parse(this.database.first<{ pairs: string }>(sql)?.pairs ?? '[]'));
  }

  put({ name, spec, fingerprint, parsed }: IndexedFile): void {
    this.database.run('INSERT OR REPLACE INTO inbox_files VALUES (?, ?, ?, ?)', name, spec, fingerprint, parsed);
  }

  remove(name: string): void {
    this.database.run('DELETE FROM inbox_files WHERE name = ?', name);
  }
}
