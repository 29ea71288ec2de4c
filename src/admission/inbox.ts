import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { HomePaths } from '../config/home.js';
import type { Defaulted } from '../config/markdown-spec.js';
import { readSpec } from '../config/spec.js';
import { MAX_FILE_BYTES, tooLarge } from '../config/typed/source.js';
import { sha256 } from '../model/digest.js';
import { explain, hasCode, InputError, messageOf } from '../model/errors.js';
import type { Spec } from '../model/formats.js';

export interface SpecFile {
  name: string;
  bytes: Uint8Array;
  sha256: string;
  spec: Spec;
  defaulted: Defaulted[];
}

/** Editors' swap, lock and backup files either start with one of these marks or end in something else. */
export function isSpecFile(name: string): boolean {
  return /^[^.#~].*\.(ya?ml|json|md)$/is.test(name);
}

/** One reading, whose bytes are the ones hashed and parsed. Undefined if the file is gone. */
export async function readSpecFile(path: string, shownAs = basename(path)): Promise<SpecFile | undefined> {
  const bytes = await readSmallFile(path);
  return bytes && readSpecBytes(bytes, basename(path), shownAs);
}

export function readSpecBytes(bytes: Uint8Array, name: string, shownAs = name, allowAmbiguity = false): SpecFile {
  return { name, bytes, sha256: sha256(bytes), ...readSpec(bytes, shownAs, { allowAmbiguity }) };
}

/** A file that is only ambiguous gives both its problem and its spec: an earlier release may have launched it. */
export async function readInboxFile(
  home: Pick<HomePaths, 'inbox'>,
  name: string,
): Promise<(SpecFile & { problem?: string }) | { problem: string } | undefined> {
  let bytes: Buffer | undefined;
  const read = (allowAmbiguity: boolean): SpecFile | undefined =>
    bytes && readSpecBytes(bytes, name, name, allowAmbiguity);
  try {
    bytes = await readSmallFile(join(home.inbox, name));
    return read(false);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const problem = explain(error);
    try {
      return { ...read(true), problem };
    } catch {
      return { problem };
    }
  }
}

/** Never waits on a pipe, and never takes in a file past the limit. */
export async function readSmallFile(path: string): Promise<Buffer | undefined> {
  const handle = await open(path, constants.O_RDONLY | constants.O_NONBLOCK).catch((error: unknown) => {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    if (!hasCode(error, 'EACCES', 'ELOOP', 'ENXIO', 'ENAMETOOLONG')) throw error;
    throw new InputError(`${basename(path)} cannot be read: ${messageOf(error)}.`);
  });
  if (!handle) return undefined;
  try {
    const stats = await handle.stat();
    if (!stats.isFile()) throw new InputError(`${basename(path)} is not a regular file.`);
    if (stats.size > MAX_FILE_BYTES) throw tooLarge(basename(path));
    return await handle.readFile();
  } finally {
    await handle.close();
  }
}
