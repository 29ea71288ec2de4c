import type { SpecRecord } from './spec-record.js';

type Lookup = (id: string) => Pick<SpecRecord, 'state' | 'inbox'> | undefined;

/** Why a spec must wait for its `depends_on`, or null once they are all merged. */
export function dependencyHold(id: string, lookup: Lookup): string | null {
  const unmerged = (of: string): string[] =>
    (lookup(of)?.inbox.depends_on ?? []).filter((other) => lookup(other)?.state !== 'merged');
  const awaited = unmerged(id);
  if (awaited.length === 0) return null;
  const cycle = cycleThrough(id, unmerged);
  if (cycle) return `Its dependencies form a cycle: ${cycle.join(' → ')}. Edit depends_on to break it.`;
  const unknown = awaited.filter((other) => !lookup(other));
  if (unknown.length > 0) return `It depends on ${unknown.join(', ')}, but no spec has that id.`;
  const stuck = awaited.find((other) =>
    ['failed', 'cancelled', 'invalid', 'blocked'].includes(lookup(other)?.state as string),
  );
  if (stuck) return `It depends on ${stuck}, which is ${lookup(stuck)?.state}.`;
  return `Waits for ${awaited.join(', ')} to be merged.`;
}

function cycleThrough(id: string, next: (id: string) => string[]): string[] | undefined {
  const reachedFrom = new Map<string, string>();
  const queue = [id];
  for (const current of queue) {
    for (const other of next(current)) {
      if (reachedFrom.has(other)) continue;
      reachedFrom.set(other, current);
      queue.push(other);
    }
  }
  if (!reachedFrom.has(id)) return undefined;
  const path = [id];
  do path.unshift(reachedFrom.get(path[0] as string) as string);
  while (path[0] !== id);
  return path;
}
