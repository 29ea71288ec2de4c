import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { syncPath } from '../host/files.js';
import { Refusal } from '../model/errors.js';
import type { Repository } from './repository.js';
import { GitError } from './run.js';

/** Git's own rule: a pack for each small change would slow every later lookup. */
const UNPACK_LIMIT = 100;

/** Blemishes that old histories have, and that change nothing about what a commit holds. */
const HARMLESS = ['zeroPaddedFilemode', 'zeroPaddedDate', 'badTimezone', 'badEmail', 'missingSpaceBeforeDate'];

/** Nothing of the pack reaches the mirror unless every object passes fsck and all that it refers to exists. */
export async function admitPack(repository: Repository, start: Buffer, rest: AsyncIterable<Uint8Array>): Promise<void> {
  const objects = join(repository.mirror, 'objects');
  // `git gc` clears away the `tmp_` folders that a crash leaves.
  const quarantine = mkdtempSync(join(objects, 'tmp_objdir-incoming-'));
  const env = { GIT_OBJECT_DIRECTORY: quarantine, GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects) };
  const command = start.readUInt32BE(8) < UNPACK_LIMIT ? ['unpack-objects', '-q'] : ['index-pack', '--stdin'];
  const strict = `--strict=${HARMLESS.map((id) => `${id}=ignore`).join(',')}`;
  let broken: unknown;
  async function* pack(): AsyncGenerator<Uint8Array> {
    yield start;
    try {
      yield* rest;
    } catch (error) {
      broken = error;
    }
  }
  try {
    await repository.git([...command, strict], { input: Readable.from(pack(), { objectMode: false }), env });
    if (broken) throw broken;
    await moveObjects(quarantine, objects);
  } catch (error) {
    throw broken ?? (isPacksFault(error) ? new Refusal(`The bundle failed its check: ${error.detail}`) : error);
  } finally {
    rmSync(quarantine, { recursive: true, force: true });
  }
}

function isPacksFault(error: unknown): error is GitError {
  return error instanceof GitError && !/No space left|quota exceeded|Input\/output error|spawn/.test(error.detail);
}

async function moveObjects(from: string, to: string): Promise<void> {
  const changed = new Set<string>();
  for (const folder of readdirSync(from)) {
    if (mkdirSync(join(to, folder), { recursive: true })) changed.add(to);
    // Git sees a pack as soon as its index is there, so `.idx` goes after `.pack`.
    for (const name of readdirSync(join(from, folder)).sort().reverse()) {
      if (!existsSync(join(to, folder, name))) renameSync(join(from, folder, name), join(to, folder, name));
      changed.add(join(to, folder));
    }
  }
  await Promise.all([...changed].map(syncPath));
}
