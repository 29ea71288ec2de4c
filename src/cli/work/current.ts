import { existsSync } from 'node:fs';
import type { Home } from '../../config/home.js';
import { DAEMON_LEASE } from '../../daemon/heartbeat.js';
import { explain, InputError } from '../../model/errors.js';
import type { SpecRecord } from '../../model/spec-record.js';
import { branchesLookChanged, inboxLooksChanged } from '../../store/fingerprints.js';
import type { Store } from '../../store/store.js';
import { note } from '../output.js';

/** Reads what has changed in an inbox that no daemon watches, and whether branches have moved. The code for that loads only if so. */
export async function catchUp(home: Home, store: Store): Promise<void> {
  const inbox = !store.leases.holder(DAEMON_LEASE) && existsSync(home.inbox) && inboxLooksChanged(home, store);
  // A team's policy may change with any commit.
  const hasTeamPolicy = existsSync(home.teamPolicy) || store.foundNeed('policy') !== undefined;
  const branches = branchesLookChanged(store) || (hasTeamPolicy && !store.leases.holder(DAEMON_LEASE));
  try {
    if (inbox || branches) await (await import('./read-changes.js')).readChanges(home, store, { inbox, branches });
  } catch (error) {
    note(`The ${inbox ? 'inbox' : 'repository'} could not be read, so this may be out of date. ${explain(error)}`);
  }
}

export function knownSpec(store: Store, id: string): SpecRecord {
  const record = store.spec(id);
  if (!record) throw new InputError(`There is no spec ${id}.`, { fix: '`relay status` lists them.' });
  return record;
}
