import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode, InputError } from '../model/errors.js';
import { readSmallFile } from './inbox.js';

/** A file that cannot be taken in counts as empty, so it opens nothing and stops nothing else. */
export function readSignedFile(path: string): Promise<Buffer | undefined> {
  return readSmallFile(path).catch((error: unknown) => {
    if (error instanceof InputError) return Buffer.alloc(0);
    throw error;
  });
}

/** A folder's `NAME<suffix>` files, by name. Read afresh each time: deleting one revokes it. */
export async function readSignedFiles(folder: string, suffix: string): Promise<{ name: string; signed: Buffer }[]> {
  const names = await readdir(folder).catch((error: unknown) => {
    if (hasCode(error, 'ENOENT')) return [];
    throw error;
  });
  const files = [];
  for (const name of names.filter((one) => one.endsWith(suffix) && !one.startsWith('.')).sort()) {
    const signed = await readSignedFile(join(folder, name));
    if (signed) files.push({ name: name.slice(0, -suffix.length), signed });
  }
  return files;
}
