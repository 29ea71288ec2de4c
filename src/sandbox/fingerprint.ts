import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, type Stats } from 'node:fs';
import { offThread } from '../host/worker-threads.js';

/** How long a large tree goes between full readings. Reading one for every run would double a short attempt's time. */
export const TRUSTED_MS = 60_000;
/** A tree with no more entries than this is read in full every time. */
const SMALL_TREE = 500;
/** About ten milliseconds of `lstat`. */
const MAX_INLINE_FOLDERS = 2500;

/** Paths are from `top`, and in Latin-1, so that names which are not UTF-8 survive. */
export interface Paths {
  top: string;
  paths: string[];
}

export interface Reading {
  fingerprint: string;
  folders: string[];
  foldersDigest: string;
}

/** Of large trees, by the inode of their top, which a move keeps. */
const recent = new Map<string, Promise<Reading>>();

/**
 * A digest of the name, mode, size and change time of everything at and under `top`, for a tree that must never change.
 * No program can set a change time, so no write goes unseen. A large tree is read in full once in TRUSTED_MS. In between
 * only its folders are looked at: they show any file that was lost, added or replaced, but not a write in place.
 */
export async function fingerprintOf(top: string): Promise<string> {
  const stats = statsOf(top, '');
  const inode = `${stats?.dev} ${stats?.ino}`;
  const known = await recent.get(inode)?.catch(() => undefined);
  if (known && (await digestAsync({ top, paths: known.folders })) === known.foldersDigest) return known.fingerprint;
  const small = readUpTo(top, SMALL_TREE);
  if (small) return small.fingerprint;

  const reading = offThread('sandbox/fingerprint.js', readAll, top);
  recent.set(inode, reading);
  setTimeout(() => recent.get(inode) === reading && recent.delete(inode), TRUSTED_MS).unref();
  return (await reading).fingerprint;
}

export function readAll(top: string): Reading {
  return readUpTo(top, Number.POSITIVE_INFINITY) as Reading;
}

function readUpTo(top: string, maxEntries: number): Reading | undefined {
  const [all, foldersOnly] = [createHash('sha256'), createHash('sha256')];
  const paths = [''];
  const folders: string[] = [];
  for (const path of paths) {
    const stats = statsOf(top, path);
    const line = describe(path, stats);
    all.update(line);
    if (!stats?.isDirectory()) continue;
    folders.push(path);
    foldersOnly.update(line);
    for (const name of namesIn(top, path)) paths.push(`${path}/${name}`);
    if (paths.length > maxEntries) return undefined;
  }
  return { fingerprint: all.digest('hex'), folders, foldersDigest: foldersOnly.digest('hex') };
}

async function digestAsync(list: Paths): Promise<string> {
  return list.paths.length <= MAX_INLINE_FOLDERS ? digest(list) : offThread('sandbox/fingerprint.js', digest, list);
}

export function digest({ top, paths }: Paths): string {
  const hash = createHash('sha256');
  for (const path of paths) hash.update(describe(path, statsOf(top, path)));
  return hash.digest('hex');
}

function describe(path: string, stats: Stats | undefined): string {
  // An overlay marks a removal with a device that is hard-linked to one in its work folder. Its time moves when that goes.
  const changedAt = stats?.isCharacterDevice() ? 0 : stats?.ctimeMs;
  return `${path}\0${stats?.mode} ${stats?.size} ${changedAt}\0`;
}

/** What cannot be read counts as absent: that differs from a time when it could be. */
function statsOf(top: string, path: string): Stats | undefined {
  try {
    return lstatSync(locate(top, path));
  } catch {
    return undefined;
  }
}

/** A folder that the sandbox's UID has closed to the owner counts by its own change time alone. */
function namesIn(top: string, path: string): string[] {
  try {
    return readdirSync(locate(top, path), 'latin1').sort();
  } catch {
    return [];
  }
}

function locate(top: string, path: string): string | Buffer {
  return /[\x80-\xff]/.test(path) ? Buffer.concat([Buffer.from(top), Buffer.from(path, 'latin1')]) : top + path;
}
