import { sha256 } from '../model/digest.js';
import type { Change } from './diff.js';
import { type Entry, readBlobs } from './objects.js';
import type { Repository } from './repository.js';

const CONTEXT_LINES = 3;

/** Lines that a change replaces, each range as `[first, beyond]`, counted from 0. */
export interface Hunk {
  older: [number, number];
  newer: [number, number];
}

/** Between two regular files, with no context. Binary files have none. */
export async function hunksBetween(repository: Repository, before: Entry, after: Entry): Promise<Hunk[]> {
  const patch = await repository.git(['diff', '-U0', '--no-ext-diff', '--no-textconv', before.id, after.id]);
  // A range of no lines names the line before it.
  const range = (start = '', length = '1'): [number, number] => {
    const first = Number(start) - (length === '0' ? 0 : 1);
    return [first, first + Number(length)];
  };
  return [...patch.toString('latin1').matchAll(/(?<=\n)@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g)].map((found) => ({
    older: range(found[1], found[2]),
    newer: range(found[3], found[4]),
  }));
}

/** Each with its line end. */
export function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

export function isRegular(entry: Entry | undefined): entry is Entry {
  return entry?.mode.startsWith('100') ?? false;
}

/** Names what these changes remove and add, and between which lines. So it stays the same on a base that moved elsewhere. */
export async function changeDigest(repository: Repository, changes: Change[]): Promise<string> {
  const parts: unknown[] = [];
  for (const { path, before, after } of changes) {
    const hunks = isRegular(before) && isRegular(after) ? await hunksBetween(repository, before, after) : [];
    const blobs = before && after && hunks.length > 0 ? await readBlobs(repository, [before.id, after.id]) : [];
    const [was = [], is = []] = blobs.map((blob) => linesOf(blob.toString('latin1')));
    const lines = hunks.map(({ older, newer: [first, beyond] }) => [
      was.slice(...older),
      is.slice(Math.max(0, first - CONTEXT_LINES), first),
      is.slice(first, beyond),
      is.slice(beyond, beyond + CONTEXT_LINES),
    ]);
    parts.push([path, after?.mode, lines.length > 0 ? sha256(JSON.stringify(lines)) : after?.id]);
  }
  return sha256(JSON.stringify(parts));
}
