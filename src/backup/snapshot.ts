import { existsSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Home } from '../config/home.js';
import { checkpointPath } from '../evidence/checkpoint.js';
import { attemptDir } from '../evidence/folder.js';
import { RECORD_SEALED, recordsDir } from '../evidence/record.js';
import { explain, RelayError } from '../model/errors.js';
import { specIdOf } from '../model/journal.js';
import { Connection, Database } from '../store/database.js';
import type { Store } from '../store/store.js';
import { type CopyOptions, copyTree } from './copy-tree.js';
import { copyMirror, openBranches, setBranches, type Tips } from './mirror.js';

export interface Snapshot {
  branches: string[];
  /** Why the copy has none of the repository's branches. */
  branches_problem: string | null;
}

/** Fills the folder `dir` with the home as a crash at one moment would have left it, less what can be made again. */
export async function snapshotHome(home: Home, store: Store, dir: string): Promise<Snapshot> {
  const inCopy = (path: string): string => join(dir, relative(home.dir, path));
  const copy = (path: string, options: CopyOptions): boolean => copyTree(path, inCopy(path), options);
  let problem: string | null = null;
  // A home whose repository is gone needs its backup most.
  const withoutBranches = (error: unknown): undefined => {
    if (!(error instanceof RelayError)) throw error;
    problem = explain(error);
  };
  const branches = await openBranches(home).catch(withoutBranches);

  const sealed = sealedFolders(home, store);
  for (const folder of sealed) copy(folder, { link: true });
  const inStep = [home.evidence, recordsDir(home), checkpointPath(home)];
  const tips: Tips | undefined = await withJournalHeld(home, () => {
    copyDatabase(home.database, inCopy(home.database));
    for (const path of inStep) copy(path, { follow: true, skip: (inner) => sealed.has(inner) });
    return branches?.tips().catch(withoutBranches);
  });

  // The rest may be newer than the journal, as it is when the owner has edited it while no daemon ran.
  const apart = [...inStep, home.mirror, home.sandboxes, home.cache, home.run, join(home.dir, 'lost+found')];
  const known: string[] = Object.values(home);
  for (const name of readdirSync(home.dir).sort()) {
    const path = join(home.dir, name);
    if (apart.includes(path) || /^(relay\.db(-wal|-shm)?$|mirror\.git\.new-)/.test(name)) continue;
    copy(path, { follow: known.includes(path) });
  }
  if (tips) await branches?.fetch(tips).catch(withoutBranches);
  if (existsSync(home.mirror)) copyMirror(home.mirror, inCopy(home.mirror));
  if (!tips || problem) return { branches: [], branches_problem: problem };
  await setBranches(inCopy(home.mirror), tips);
  return { branches: Array.from(tips.keys(), (ref) => ref.slice('refs/heads/'.length)), branches_problem: null };
}

/** Nothing writes to these again, so they can be taken while the daemon works. */
function sealedFolders(home: Home, store: Store): Set<string> {
  const folders = new Set<string>();
  for (const { subject, data } of store.rows({ type: 'attempt_finished' })) {
    folders.add(attemptDir(home, specIdOf(subject) as string, JSON.parse(data).attempt));
  }
  for (const { data } of store.rows({ type: RECORD_SEALED })) {
    folders.add(join(recordsDir(home), JSON.parse(data).path));
  }
  return folders;
}

/** While the write lock is held, no step can start or finish, so no file gets ahead of the journal by more than a step. */
async function withJournalHeld<T>(home: Home, work: () => T | Promise<T>): Promise<T> {
  const connection = new Connection(home.database);
  try {
    connection.exec('PRAGMA busy_timeout = 30000; BEGIN IMMEDIATE');
    return await work();
  } finally {
    if (connection.inTransaction) connection.exec('ROLLBACK');
    connection.close();
  }
}

function copyDatabase(from: string, to: string): void {
  const source = new Database(from);
  try {
    // The archive is synced, and the daemon is waiting.
    source.run('PRAGMA synchronous = OFF');
    source.run('VACUUM INTO ?', to);
  } finally {
    source.close();
  }
}
