import type { SpecRecord } from './spec-record.js';

type Lookup = (id: string) => Pick<SpecRecord, 'state' | 'inbox'> | undefined;

export interface DependencyWait {
  reason: string;
  /** Those that are not merged yet. */
  awaited: string[];
  /** Only an edit to `depends_on` can end the wait. */
  broken: boolean;
}

/** Why a spec must wait for its `depends_on`, or undefined once they are all merged. */
export function dependencyWait(id: string, lookup: Lookup): DependencyWait | undefined {
  const unmerged = (of: string): string[] =>
    (lookup(of)?.inbox.depends_on ?? []).filter((other) => lookup(other)?.state !== 'merged');
  const awaited = unmerged(id);
  if (awaited.length === 0) return undefined;
  const wait = (reason: string, broken = false): DependencyWait => ({ reason, awaited, broken });
  const cycle = cycleThrough(id, unmerged);
  if (cycle) return wait(`Its dependencies form a cycle: ${cycle.join(' → ')}. Edit depends_on to break it.`, true);
  const unknown = awaited.filter((other) => !lookup(other));
  if (unknown.length > 0)
    return wait(`It depends on ${unknown.join(', ')}, but no spec has that id. Add it, or edit depends_on.`, true);
  const stuck = awaited.find((other) =>
    ['failed', 'cancelled', 'invalid', 'blocked'].includes(lookup(other)?.state as string),
  );
  return wait(
    stuck
      ? `It depends on ${stuck}, which is ${lookup(stuck)?.state}.`
      : `Waits for ${awaited.join(', ')} to be merged.`,
  );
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
