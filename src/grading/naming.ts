import type { LargeMap } from '../host/large-collections.js';
import { slices } from '../host/slices.js';
import { SEPARATOR, stableName } from '../runners/reports/report.js';

/** The entries of a policy's list that name a test, by its whole id or by its last parts. */
export function entriesNaming(entries: readonly string[]): (id: string) => string[] {
  const names = new Set(entries.map((entry) => entry.split(SEPARATOR).map(stableName).join(SEPARATOR)));
  const lengths = [...new Set([...names].map(({ length }) => length))];
  return (id) =>
    lengths
      .filter((length) => length === id.length || (length < id.length && id.endsWith(SEPARATOR, id.length - length)))
      .map((length) => id.slice(id.length - length))
      .filter((end) => names.has(end));
}

export function namedIn(entries: readonly string[]): (id: string) => boolean {
  const naming = entriesNaming(entries);
  return (id) => naming(id).length > 0;
}

/** The ids of the groups that a test lies in: `a` and `a > b` for `a > b > c`. */
export function groupsOf(id: string): string[] {
  const groups: string[] = [];
  for (let end = id.indexOf(SEPARATOR); end > 0; end = id.indexOf(SEPARATOR, end + 1)) groups.push(id.slice(0, end));
  return groups;
}

/** Those of `groups` that hold one of `ids`. */
export async function groupsHolding(
  groups: Pick<LargeMap<string, unknown>, 'keys' | 'has' | 'size'>,
  ids: Iterable<string>,
): Promise<Set<string>> {
  const found = new Set<string>();
  // Hashing every group of every id would take long where tests nest deeply; most are ruled out by their length.
  const lengths = new Set<number>();
  for (const group of groups.keys()) lengths.add(group.length);
  for await (const slice of slices(groups.size > 0 ? ids : [])) {
    for (const group of slice.flatMap(groupsOf)) if (lengths.has(group.length) && groups.has(group)) found.add(group);
  }
  return found;
}
