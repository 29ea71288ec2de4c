import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { branchOf } from '../delivery/branch.js';
import { localForge } from '../delivery/local.js';
import { attemptDir } from '../evidence/folder.js';
import { isCheckedOut } from '../git/branches.js';
import { readIfPresent } from '../host/files.js';
import type { EventType } from '../model/events.js';
import { specSubject } from '../model/journal.js';
import type { SpecRecord } from '../model/spec-record.js';
import type { Landing } from './context.js';

/** Something that finished work has left behind, and that nothing needs any more. */
export interface Leftover {
  kind: 'branch' | 'forge branch' | 'inbox file';
  name: string;
  remove(): Promise<void>;
}

export async function leftovers(landing: Landing): Promise<Leftover[]> {
  const finished = landing.store.specs(['merged', 'cancelled']);
  return [
    ...(await branchesOf(
      landing,
      finished.filter(({ state }) => state === 'merged'),
    )),
    ...(await inboxFilesOf(landing, finished)),
  ];
}

/** Only where the branch is at a commit of Relay's: any other is someone's work. */
async function branchesOf({ repository, forge }: Landing, merged: SpecRecord[]): Promise<Leftover[]> {
  const found: Leftover[] = [];
  for (const place of forge.hosted ? [localForge(repository), forge] : [forge]) {
    const tips = await place.branches(branchOf(''));
    for (const { id, delivered } of merged) {
      const name = branchOf(id);
      const tip = tips.get(name);
      if (!tip || !delivered.includes(tip) || (!place.hosted && (await isCheckedOut(repository, name)))) continue;
      found.push({ kind: place.hosted ? 'forge branch' : 'branch', name, remove: () => place.deleteBranch(name, tip) });
    }
  }
  return found;
}

/** Of merged and dismissed specs, and only where the evidence holds those very bytes. */
async function inboxFilesOf({ home, store }: Landing, finished: SpecRecord[]): Promise<Leftover[]> {
  const found: Leftover[] = [];
  for (const { id, state, inbox, attempts } of finished.filter(({ inbox }) => inbox.status !== 'removed')) {
    const seqOf = (type: EventType): number => store.last({ subject: specSubject(id), type })?.seq ?? 0;
    if (state !== 'merged' && seqOf('dismissed') <= Math.max(seqOf('retried'), seqOf('attempt_started'))) continue;
    const file = join(home.inbox, inbox.file);
    const isKept = async (): Promise<boolean> => {
      const [now, kept] = await Promise.all([file, join(attemptDir(home, id, attempts), 'spec')].map(readIfPresent));
      return now !== undefined && kept?.equals(now) === true;
    };
    const remove = async (): Promise<void> => {
      // It may have been edited while the owner was asked.
      if (await isKept()) for (const path of [file, `${file}.approval`]) await rm(path, { force: true });
    };
    if (await isKept()) found.push({ kind: 'inbox file', name: inbox.file, remove });
  }
  return found;
}
