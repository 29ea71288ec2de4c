import { createHash } from 'node:crypto';
import { closeSync, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { offThread } from '../host/worker-threads.js';
import type { FileHashes } from '../model/formats.js';

/** About ten milliseconds of hashing. */
const MAX_INLINE_BYTES = 4 * 2 ** 20;

const block = Buffer.allocUnsafe(2 ** 18);

export interface Listing {
  files: string[];
  /** Links, pipes and the like. Relay writes none, and never opens one. */
  irregular: string[];
}

export function listFolder(dir: string): Listing {
  const listing: Listing = { files: [], irregular: [] };
  const folders = [''];
  for (const folder of folders) {
    for (const entry of readdirSync(join(dir, folder), { withFileTypes: true })) {
      if (entry.isDirectory()) folders.push(`${folder}${entry.name}/`);
      else listing[entry.isFile() ? 'files' : 'irregular'].push(folder + entry.name);
    }
  }
  listing.files.sort();
  return listing;
}

/** Synchronous, since most files are tiny and a trip through the thread pool costs more than reading one. */
export function hashFile(path: string): string {
  const hash = createHash('sha256');
  const descriptor = openSync(path, 'r');
  try {
    for (let size = readSync(descriptor, block); size > 0; size = readSync(descriptor, block)) {
      hash.update(block.subarray(0, size));
    }
  } finally {
    closeSync(descriptor);
  }
  return hash.digest('hex');
}

export function hashFolder(dir: string): FileHashes {
  return Object.fromEntries(listFolder(dir).files.map((path) => [path, hashFile(join(dir, path))]));
}

/** `hashFolder`, on a worker thread where there is much to read. */
export async function hashFolderAsync(dir: string): Promise<FileHashes> {
  const bytes = listFolder(dir).files.reduce((sum, path) => sum + statSync(join(dir, path)).size, 0);
  return bytes <= MAX_INLINE_BYTES ? hashFolder(dir) : offThread('evidence/hashes.js', hashFolder, dir);
}
