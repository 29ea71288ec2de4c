import { findHome, type Home } from '../../config/home.js';
import { loadConfig } from '../../config/load.js';
import { openRepository } from '../../git/repository.js';
import { InputError } from '../../model/errors.js';
import { describeSuspension } from '../../model/setback.js';
import type { Thread } from '../../model/thread.js';
import { openStore } from '../../store/store.js';
import { hasLaterWork, headline } from '../../threads/document.js';
import type { ThreadContext } from '../../threads/turn.js';
import type { CommonOptions } from '../command.js';
import { print, printJson } from '../output.js';

export interface SeatOptions extends CommonOptions {
  as?: string;
}

/** All that a turn needs. It opens no sandbox driver. */
export async function openThreadContext(options: CommonOptions): Promise<ThreadContext & { home: Home }> {
  const home = findHome(options.home);
  const config = await loadConfig(home);
  const repository = await openRepository({ repo: config.repo, mirror: home.mirror });
  return { home, config, repository, store: openStore(home.database) };
}

export function nameOf({ as }: SeatOptions): string {
  if (as) return as;
  throw new InputError('Say who you are in this thread.', { fix: 'Add --as NAME, or set RELAY_AS.' });
}

/** A thread as `--json` prints it. `approved` turns false again when later work appears on the branch. */
export function threadStatus(thread: Thread, tip?: string): object {
  const { name, state, goal, branch, seats, open, receipt, work, turns } = thread;
  const closed = state === 'approved' || state === 'abandoned';
  const turn = closed ? null : state === 'open' ? thread.next : 'owner';
  const approved = state === 'approved' && !hasLaterWork(thread, tip);
  return {
    name,
    state,
    turn,
    approved,
    reason: reasonOf(thread),
    goal,
    branch,
    seats,
    commit: work?.commit ?? null,
    turns: turns.length,
    findings: open,
    receipt,
  };
}

export function printStanding(thread: Thread, options: CommonOptions, tip?: string): void {
  const reason = reasonOf(thread);
  if (options.json) printJson(threadStatus(thread, tip));
  else print(`${thread.name}: ${headline(thread, tip)}.`, reason ? ` ${reason}` : '');
}

function reasonOf({ state, reason, run: { suspension } }: Thread): string | null {
  return state === 'open' ? suspension && describeSuspension(suspension) : reason;
}
