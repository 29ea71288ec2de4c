import { randomUUID } from 'node:crypto';
import { lstatSync, realpathSync } from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import type { Home } from '../config/home.js';
import { syncPath } from '../host/files.js';
import { EnvironmentError, hasCode, InputError, messageOf } from '../model/errors.js';
import { oneLine } from '../model/text.js';

/** The full path of a file that a backup may become. */
export function destinationOf(home: Home, given: string): string {
  let file: string;
  try {
    file = join(realpathSync(dirname(resolve(given))), basename(resolve(given)));
    if (lstatSync(file, { throwIfNoEntry: false })) throw alreadyThere(given);
  } catch (error) {
    throw error instanceof InputError ? error : unwritable(given, error);
  }
  if (given === '-' || given.endsWith('/')) {
    throw new InputError(`${given} does not name a file.`, { fix: 'Give a name such as relay-backup.tar.gz.' });
  }
  if (file.startsWith(`${home.dir}/`)) {
    throw new InputError(`${given} is inside the home, and would be lost with it.`, { fix: 'Name a file elsewhere.' });
  }
  return file;
}

/** `fill` writes a draft, which becomes `file` once it is whole and on disk. */
export async function writeNewFile<T>(file: string, fill: (draft: string) => Promise<T>): Promise<T> {
  const create = (path: string): Promise<void> =>
    writeFile(path, '', { flag: 'wx', mode: 0o600 }).catch((error: unknown) => {
      throw hasCode(error, 'EEXIST') ? alreadyThere(file) : unwritable(file, error);
    });
  // The draft ends as the file does, since tar picks its compression by that.
  const draft = join(dirname(file), `.unfinished-${randomUUID().slice(0, 8)}-${basename(file)}`);
  await create(draft);
  try {
    const result = await fill(draft);
    await syncPath(draft);
    // A rename replaces what it finds, so the name is claimed first. A link would fail on many removable disks.
    await create(file);
    await rename(draft, file);
    await syncPath(dirname(file));
    return result;
  } finally {
    await rm(draft, { force: true });
  }
}

export async function packFolder(dir: string, file: string, signal: AbortSignal): Promise<void> {
  const args = ['--create', '--auto-compress', '--file', file, '--directory', dir, '--exclude=./relay.db-???', '.'];
  const { exitCode, stderr, shortMessage } = await execa('tar', args, {
    env: { PATH: process.env.PATH },
    extendEnv: false,
    cancelSignal: signal,
    reject: false,
  });
  // 1 is "file changed as we read it". For a hard link to a sealed file, only its times can have.
  if (exitCode === 0 || exitCode === 1) return;
  throw new EnvironmentError(`The backup cannot be written: ${oneLine(stderr || `${shortMessage}`, 400)}`, {
    fix: 'Check that its disk has room, and that GNU tar and the compressor for that ending are installed.',
  });
}

function alreadyThere(file: string): InputError {
  return new InputError(`${file} already exists.`, { fix: 'A backup replaces nothing. Name a new file.' });
}

function unwritable(file: string, cause: unknown): InputError {
  return new InputError(`${file} cannot be written: ${messageOf(cause).split(',')[0]}.`, {
    fix: 'Name a file in a folder that you can write to.',
    cause,
  });
}
