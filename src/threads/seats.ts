import { InputError, Refusal } from '../model/errors.js';
import { isClosed, OWNER, seatOf, type Thread, type ThreadOpening } from '../model/thread.js';
import type { Store } from '../store/store.js';
import { findThread, knownThread, record } from './journal.js';

/** Fit for a folder, a ref and a shell word alike. */
const NAME = /^[A-Za-z0-9][A-Za-z0-9_-]{0,79}$/;

export function checkName(name: string, what: string): string {
  if (NAME.test(name)) return name;
  throw new InputError(`${JSON.stringify(name)} cannot be the name of a ${what}.`, {
    fix: 'Use up to 80 letters, digits, - and _.',
  });
}

export function openThread(store: Store, name: string, opening: ThreadOpening): Thread {
  checkName(name, 'thread');
  for (const party of Object.values(opening.seats)) if (party && !party.driven) checkParty(party.name);
  return store.transaction(() => {
    if (findThread(store, name))
      throw new Refusal(`There is already a thread ${name}.`, { fix: 'Choose another name.' });
    return record(store, name, { type: 'thread_opened', ...opening });
  });
}

/** Takes the free seat. Harmless to repeat. */
export function joinThread(store: Store, name: string, as: string): Thread {
  checkParty(as);
  return store.transaction(() => {
    const thread = knownThread(store, name);
    if (seatOf(thread, as)) return thread;
    const seat = (['producer', 'reviewer'] as const).find((one) => !thread.seats[one]);
    if (!seat || isClosed(thread))
      throw new Refusal(`${name} has no free seat.`, { fix: `\`relay thread status ${name}\` shows who sits there.` });
    return record(store, name, { type: 'thread_joined', seat, party: { name: as, driven: false } });
  });
}

function checkParty(name: string): void {
  if (checkName(name, 'party') === OWNER || name.startsWith('relay-'))
    throw new InputError(`The name ${name} is reserved.`, { fix: 'Choose another with --as.' });
}
