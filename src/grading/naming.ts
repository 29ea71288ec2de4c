import { SEPARATOR, stableName } from './reports/report.js';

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

/** Those of `groups` that hold one of `ids`. */
export function groupsHolding(groups: readonly string[], ids: Iterable<string>): Set<string> {
  const [wanted, found] = [new Set(groups), new Set<string>()];
  const lengths = new Set(groups.map(({ length }) => length));
  for (const id of wanted.size > 0 ? ids : []) {
    for (let end = id.indexOf(SEPARATOR); end > 0; end = id.indexOf(SEPARATOR, end + 1)) {
      if (lengths.has(end) && wanted.has(id.slice(0, end))) found.add(id.slice(0, end));
    }
  }
  return found;
}
