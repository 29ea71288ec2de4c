import { posix } from 'node:path';
import { entriesAt, MODE, readBlobs, textOf } from '../git/objects.js';
import type { Repository } from '../git/repository.js';

const NAMES = ['AGENTS.md', 'CLAUDE.md', '.claude/CLAUDE.md'];
const MAX_LENGTH = 40_000;

/** A file in which a project tells agents how it works. */
export interface Standard {
  path: string;
  text: string;
}

/** As the base has them, at the top and in the project's folder, so that a candidate cannot set its own. */
export async function standardsAt(repository: Repository, base: string, folder: string): Promise<Standard[]> {
  const paths = [...new Set(['', folder].flatMap((one) => NAMES.map((name) => posix.join(one, name))))];
  const byText = new Map<string, string>();
  for (const [path, entry] of await entriesAt(repository, base, paths)) {
    // One is often a link to another, or to a page of the docs.
    const link = entry.mode === MODE.link && String((await readBlobs(repository, [entry.id]))[0]);
    const target = link && posix.join(posix.dirname(path), link);
    const file = target ? (await entriesAt(repository, base, [target])).get(target) : entry;
    const text = (await textOf(repository, file)).trim();
    if (text && !byText.has(text)) byText.set(text, path);
  }
  return [...byText].map(([text, path]) => ({
    path,
    text: text.length > MAX_LENGTH ? `${text.slice(0, MAX_LENGTH)}\n[The rest is left out.]` : text,
  }));
}
