import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { isSpecFile, readInboxFile } from '../../admission/inbox.js';
import type { Home } from '../../config/home.js';
import { isFolder } from '../../config/policy.js';

/** A spec's file, from its path or its id. A file or a folder of specs with that very name comes first. */
export async function specPath(home: Home | undefined, given: string): Promise<string> {
  const specsIn = async (folder: string): Promise<string[]> =>
    (await readdir(folder).catch(() => [])).filter(isSpecFile);
  const isPath = isFolder(given) ? (await specsIn(given)).length > 0 : existsSync(given) && isSpecFile(given);
  if (!home || isPath || given.includes('/')) return given;
  const names = await specsIn(home.inbox);
  const named = names.filter((name) => name.replace(/\.\w+$/, '') === given);
  for (const name of new Set([...named, ...names])) {
    const file = await readInboxFile(home, name);
    // A file that cannot be read is known by its name, and the command then says what is wrong with it.
    if (file && ('spec' in file ? file.spec.id === given : named.includes(name))) return join(home.inbox, name);
  }
  return given;
}
