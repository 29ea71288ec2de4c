import { readdirSync } from 'node:fs';
import { parse } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { isSpecFile } from '../admission/inbox.js';
import { admit } from '../attempt/authority.js';
import { currentBase } from '../delivery/base.js';
import type { Runtime } from '../jobs/runtime.js';
import { explain } from '../model/errors.js';
import type { InboxEntry } from '../model/spec-events.js';
import { homeFingerprint, SCAN_MARK, specFingerprint } from '../store/fingerprints.js';

type Reading = Pick<Runtime, 'home' | 'config' | 'store' | 'repository'>;

/** Keeps the journal's view of the inbox true. It decides what is listed; launching checks again for itself. */
export class InboxReader {
  readonly #dirty = new Set<string>();

  get pending(): boolean {
    return this.#dirty.size > 0;
  }

  /** Something happened to a spec's file or its approval. */
  touch(fileName: string): void {
    const name = fileName.replace(/\.approval$/, '');
    if (isSpecFile(name)) this.#dirty.add(name);
  }

  /** Finds what has changed while nobody was watching. */
  scan({ home, store }: Reading): void {
    const known = store.inbox.fingerprints();
    for (const name of readdirSync(home.inbox).filter(isSpecFile)) {
      if (known.get(name) !== specFingerprint(home, name)) this.#dirty.add(name);
      known.delete(name);
    }
    for (const name of known.keys()) this.#dirty.add(name);
  }

  /** For when signers, grants or the policy have changed. */
  reconsider({ store }: Reading): void {
    for (const { file } of store.latest(['invalid', 'unapproved', 'waiting', 'queued'], -1)) this.touch(file);
  }

  async read(reading: Reading, most = Number.POSITIVE_INFINITY): Promise<void> {
    let count = 0;
    for (const name of this.#dirty) {
      if (count++ >= most) return;
      this.#dirty.delete(name);
      await this.#readOne(reading, name).catch((error: unknown) => {
        this.#dirty.add(name);
        throw error;
      });
    }
  }

  async #readOne(reading: Reading, name: string): Promise<void> {
    const { home, store } = reading;
    let fingerprint = specFingerprint(home, name);
    const { entry, spec } = await admit(reading, name, async () => (await currentBase(reading)).commit).catch(
      (error: unknown) => {
        // The fault may lie with the repository and not with the file, so the next scan reads it again.
        fingerprint = '';
        return { spec: undefined, entry: unreadable(name, explain(error)) };
      },
    );
    store.transaction(() => {
      const before = store.inbox.get(name)?.spec;
      store.inbox.remove(name);
      const guess = before ?? parse(name).name;
      // A broken file never takes another's place in the list.
      const id = spec?.id ?? (store.inbox.claiming(guess).length > 0 ? name : guess);
      const present = entry.status !== 'removed';
      if (before !== undefined && (before !== id || !present)) this.#vacate(reading, before, name);
      if (!present) return;

      const others = store.inbox.claiming(id);
      for (const broken of others.filter(({ parsed }) => !parsed)) {
        store.inbox.remove(broken.name);
        this.#dirty.add(broken.name);
      }
      store.inbox.put({ name, spec: id, fingerprint, parsed: spec ? 1 : 0 });
      const rivals = store.inbox.claiming(id).map((file) => file.name);
      const clash = `${rivals.join(' and ')} have the same id, ${id}. Change or remove one of them.`;
      note(reading, id, rivals.length > 1 ? unreadable(rivals[0] as string, clash) : entry);
    });
  }

  /** A file no longer stands for `id`. Another may. */
  #vacate(reading: Reading, id: string, file: string): void {
    const heirs = reading.store.inbox.claiming(id);
    for (const { name } of heirs) this.#dirty.add(name);
    const last = reading.store.spec(id)?.inbox;
    if (last && heirs.length === 0) note(reading, id, { ...last, file, status: 'removed', sha256: null, reason: null });
  }
}

/** Reads whatever has changed, for a command that cannot wait for a daemon to do it. */
export async function refreshInbox(reading: Reading): Promise<void> {
  const seen = homeFingerprint(reading.home);
  const reader = new InboxReader();
  reader.scan(reading);
  reader.reconsider(reading);
  await reader.read(reading);
  reading.store.setMark(SCAN_MARK, seen);
}

function note({ store }: Reading, id: string, entry: InboxEntry): void {
  if (!isDeepStrictEqual(store.spec(id)?.inbox, entry)) store.apply(id, { type: 'sighted', ...entry });
}

function unreadable(file: string, reason: string): InboxEntry {
  return { status: 'invalid', file, sha256: null, reason, goal: null, depends_on: [] };
}
