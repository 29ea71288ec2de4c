import { existsSync } from 'node:fs';
import type { Home } from '../../config/home.js';
import { DAEMON_LEASE } from '../../daemon/heartbeat.js';
import { explain, InputError } from '../../model/errors.js';
import type { SpecRecord } from '../../model/spec-record.js';
import { inboxLooksChanged } from '../../store/fingerprints.js';
import type { Store } from '../../store/store.js';
import { note } from '../output.js';

/** With no daemon to watch the inbox, reads what has changed in it. The code for that loads only if something has. */
export async function catchUp(home: Home, store: Store): Promise<void> {
  if (store.leases.holder(DAEMON_LEASE) || !existsSync(home.inbox) || !inboxLooksChanged(home, store)) return;
  try {
    await (await import('./read-inbox.js')).readInbox(home, store);
  } catch (error) {
    note(`The inbox could not be read, so this may be out of date. ${explain(error)}`);
  }
}

export function knownSpec(store: Store, id: string): SpecRecord {
  const record = store.spec(id);
  if (!record) throw new InputError(`There is no spec ${id}.`, { fix: '`relay status` lists them.' });
  return record;
}
