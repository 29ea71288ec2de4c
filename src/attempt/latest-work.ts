import { join } from 'node:path';
import { attemptDir } from '../evidence/folder.js';
import { commitOnce } from '../git/commit.js';
import { treeOf } from '../git/objects.js';
import { readIfPresent } from '../host/files.js';
import type { Runtime } from '../jobs/runtime.js';
import type { SpecRecord } from '../model/spec-record.js';
import { orThrow, parseFormat } from '../model/validate.js';

/** One version of a change, as one commit and the base that it was made on. */
export interface Patchset {
  base: string;
  commit: string;
}

type Place = Pick<Runtime, 'home' | 'config' | 'store' | 'repository'>;

/** The last that an attempt had of its change, graded or not: its own work, or else what it started from. */
export async function workOf(
  { home, config, store, repository }: Place,
  id: string,
  attempt: number,
): Promise<Patchset | undefined> {
  const text = await readIfPresent(join(attemptDir(home, id, attempt), 'launch.json'));
  if (!text) return undefined;
  const { base, seed } = orThrow(parseFormat('launch', String(text)), 'launch.json');
  const { work } = store.progress(id, attempt);
  if (!work || !(await repository.reader.read(work.id))) return seed && { base: seed.base, commit: seed.commit };
  if ((await treeOf(repository, work.id)) === (await treeOf(repository, base))) return undefined;
  if (work.type === 'commit') return { base, commit: work.id };
  const message = unfinishedMessage(id);
  return { base, commit: await commitOnce(repository, config.commits, { tree: work.id, parents: [base], message }) };
}

/** For work that never became a candidate. */
export function unfinishedMessage(id: string): string {
  return `Start on ${id}\n\nRelay-Spec: ${id}`;
}

/** That of the latest attempt which has any. */
export async function latestWork(
  place: Place,
  { id, attempts }: SpecRecord,
): Promise<(Patchset & { attempt: number }) | undefined> {
  for (let attempt = attempts; attempt > 0; attempt -= 1) {
    const work = await workOf(place, id, attempt);
    if (work) return { ...work, attempt };
  }
  return undefined;
}
