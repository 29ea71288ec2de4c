import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Home } from '../config/home.js';
import type { Store } from './store.js';

export const SCAN_MARK = 'inbox-scan';
const RECENTLY_FINISHED = 50;
/** An editor empties a file and then writes it. One that is left alone for this long is taken to be saved. */
export const SAVE_MS = 500;
/** On a busy disk, ext4 can show a file as empty for longer than that, and with the change time of the save before. */
const EMPTY_MS = 3000;

/** Changes whenever the file does. Unlike the modification time, the change time cannot be set back. */
export function fingerprint(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats ? `${stats.ino}:${stats.size}:${stats.ctimeMs}` : '-';
}

/** Watches a file that has just changed, to see whether it changes again. */
export async function isBeingSaved(path: string): Promise<boolean> {
  const before = fingerprint(path);
  const stats = statSync(path, { throwIfNoEntry: false });
  const waitMs = stats?.size ? Math.min(stats.ctimeMs + SAVE_MS - Date.now(), SAVE_MS) : EMPTY_MS;
  if (waitMs > 0) await sleep(waitMs);
  return fingerprint(path) !== before;
}

export function specFingerprint(home: Home, name: string): string {
  const path = `${home.inbox}/${name}`;
  return `${fingerprint(path)} ${fingerprint(`${path}.approval`)}`;
}

export function configFingerprint(home: Home): string {
  return `${fingerprint(home.config)} ${fingerprint(home.teamPolicy)}`;
}

/** Changes with whatever decides, besides its approval, whether a spec may run. */
export function authorityFingerprint(home: Home): string {
  return [configFingerprint(home), ...[home.allowedSigners, home.grants].map(fingerprint)].join(' ');
}

export function homeFingerprint(home: Home): string {
  return `${authorityFingerprint(home)} ${fingerprint(home.inbox)}`;
}

/** A quick guess for commands that run with no daemon. It misses an edit in place to a spec that finished long ago. */
export function inboxLooksChanged(home: Home, store: Store): boolean {
  if (store.mark(SCAN_MARK) !== homeFingerprint(home)) return true;
  return [
    ...store.latest(['invalid', 'unapproved', 'waiting', 'queued', 'blocked'], -1),
    ...store.latest(['failed', 'cancelled', 'passed'], RECENTLY_FINISHED),
  ].some(({ file }) => {
    const indexed = store.inbox.get(file);
    return indexed !== undefined && indexed.fingerprint !== specFingerprint(home, file);
  });
}

/** Whether `main` or a spec's branch may have moved since Relay last looked. */
export function branchesLookChanged(store: Store): boolean {
  const { files = [], seen } = store.unpromoted() ?? {};
  return seen
    ? files.some((file, index) => fingerprint(file) !== seen[index])
    : store.last({ type: 'delivering' }) !== undefined;
}
