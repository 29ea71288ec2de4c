import { mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Verification } from '../audit/report.js';
import { verifyHome } from '../audit/verify-home.js';
import { type Home, openHome } from '../config/home.js';
import { ownIdentity } from '../host/process-identity.js';
import { EnvironmentError, messageOf, Refusal, RelayError } from '../model/errors.js';
import { openStore, type Store } from '../store/store.js';
import { destinationOf, packFolder, writeNewFile } from './archive.js';
import { type Snapshot, snapshotHome } from './snapshot.js';

export interface Backup extends Snapshot {
  file: string;
  bytes: number;
  /** Of the copy. A home with damaged evidence is still worth keeping, so the file is written either way. */
  verification: Verification;
}

/** Writes a tar file of the home, whether or not a daemon is at work in it. */
export async function backUp(home: Home, given: string, signal: AbortSignal): Promise<Backup> {
  const file = destinationOf(home, given);
  try {
    const written = await writeNewFile(file, (draft) =>
      withStage(home, async (store, dir) => {
        const snapshot = await snapshotHome(home, store, dir);
        signal.throwIfAborted();
        const verification = await verifyHome(openHome(dir));
        await packFolder(dir, draft, signal);
        signal.throwIfAborted();
        return { ...snapshot, verification };
      }),
    );
    return { file, bytes: statSync(file).size, ...written };
  } catch (cause) {
    if (signal.aborted) throw new Refusal('The backup was stopped, and no file was written.', { fix: 'Run it again.' });
    if (cause instanceof RelayError) throw cause;
    throw new EnvironmentError(`The home cannot be copied: ${messageOf(cause)}.`, {
      fix: `Check that you can read all of ${home.dir}, and that its disk has room for a second relay.db.`,
      cause,
    });
  }
}

/** The copy is laid out in the home, where hard links work and where the keys are already private. */
async function withStage<T>(home: Home, work: (store: Store, dir: string) => Promise<T>): Promise<T> {
  const stages = join(home.run, 'backups');
  const remove = (name: string): void => rmSync(join(stages, name), { recursive: true, force: true });
  const store = openStore(home.database);
  try {
    store.holders.register();
    mkdirSync(join(stages, ownIdentity()), { recursive: true, mode: 0o700 });
    // Those of backups that were killed.
    for (const name of readdirSync(stages)) if (store.holders.livenessOf(name) === 'dead') remove(name);
    return await work(store, join(stages, ownIdentity()));
  } finally {
    remove(ownIdentity());
    store.close();
  }
}
