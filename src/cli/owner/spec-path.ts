import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { isSpecFile, readInboxFile, readSmallFile } from '../../admission/inbox.js';
import type { Home } from '../../config/home.js';
import { hasDoneList, isMarkdown } from '../../config/markdown-spec.js';
import { isFolder } from '../../config/policy.js';
import { BRIEF_FILE } from '../../planning/brief.js';

async function candidatesIn(folder: string): Promise<string[]> {
  return (await readdir(folder).catch(() => [])).filter(isSpecFile).sort();
}

/** The names of a folder's specs. Beside them may lie notes, such as a README or a plan's brief. */
export async function specsIn(folder: string): Promise<string[]> {
  const names: string[] = [];
  for (const name of await candidatesIn(folder)) {
    const text = isMarkdown(name) && String(await readSmallFile(join(folder, name)).catch(() => ''));
    if (text === false || (name !== BRIEF_FILE && hasDoneList(text))) names.push(name);
  }
  return names;
}

/** A spec's file, from its path or its id. A file or a folder of specs with that very name comes first. */
export async function specPath(home: Home | undefined, given: string): Promise<string> {
  const isPath = isFolder(given) ? (await specsIn(given)).length > 0 : existsSync(given) && isSpecFile(given);
  if (!home || isPath || given.includes('/')) return given;
  const names = await candidatesIn(home.inbox);
  const named = names.filter((name) => name.replace(/\.\w+$/, '') === given);
  for (const name of new Set([...named, ...names])) {
    const file = await readInboxFile(home, name);
    // A file that cannot be read is known by its name, and the command then says what is wrong with it.
    if (file && ('spec' in file ? file.spec.id === given : named.includes(name))) return join(home.inbox, name);
  }
  return given;
}
