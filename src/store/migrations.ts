/** `PRAGMA user_version` counts those applied. A released one is never edited: append another. */
export const MIGRATIONS: readonly string[] = [
  `CREATE TABLE journal (
     seq INTEGER PRIMARY KEY, at TEXT NOT NULL, subject TEXT NOT NULL, type TEXT NOT NULL, data TEXT NOT NULL,
     prev TEXT NOT NULL, hash TEXT NOT NULL
   );
   CREATE INDEX journal_by_subject ON journal (subject, seq);
   CREATE INDEX journal_by_type ON journal (type, seq);
   CREATE TRIGGER journal_keeps_entries BEFORE DELETE ON journal BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
   CREATE TRIGGER journal_keeps_content BEFORE UPDATE ON journal BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;

   CREATE TABLE specs (
     id TEXT PRIMARY KEY, state TEXT NOT NULL, first_seq INTEGER NOT NULL, last_seq INTEGER NOT NULL,
     status TEXT NOT NULL, record TEXT NOT NULL
   );
   CREATE INDEX specs_by_state ON specs (state, first_seq);
   CREATE INDEX specs_by_change ON specs (state, last_seq);

   CREATE TABLE leases (subject TEXT PRIMARY KEY, holder TEXT NOT NULL);

   CREATE TABLE inbox_files (name TEXT PRIMARY KEY, spec TEXT NOT NULL, fingerprint TEXT NOT NULL, parsed INTEGER NOT NULL);
   CREATE INDEX inbox_files_by_spec ON inbox_files (spec);

   CREATE TABLE outbox (
     seq INTEGER PRIMARY KEY, notice TEXT NOT NULL, tries INTEGER NOT NULL DEFAULT 0, due INTEGER NOT NULL DEFAULT 0
   );

   CREATE TABLE marks (name TEXT PRIMARY KEY, value TEXT NOT NULL);`,
  'ALTER TABLE outbox ADD COLUMN sender TEXT',
  // The tips were last noted before a promotion by hand, so its result takes the place of the old main. A null list of
  // told needs means that those which are open now were told when they arose.
  `CREATE INDEX specs_stuck ON specs (first_seq)
     WHERE (record ->> '$.merge.status' = 'stuck' OR record ->> '$.remerge') AND state = 'passed';
   INSERT INTO marks SELECT 'known-tips', coalesce((
       SELECT (data ->> 'merged') || ' ' || (data ->> 'commit') FROM journal
       WHERE type = 'promoted' AND value LIKE '% ' || (data ->> 'commit') ORDER BY seq DESC LIMIT 1
     ), value) FROM marks WHERE name = 'delivery-tips';
   INSERT INTO marks SELECT 'told-needs', 'null' WHERE EXISTS (SELECT 1 FROM journal);`,
];
