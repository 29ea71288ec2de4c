import { treeOf } from '../git/objects.js';
import { replayCommit } from '../git/rebuild.js';
import { withTests } from '../grading/candidate.js';
import { testsClash } from '../grading/combination.js';
import { testsOf } from '../grading/paths.js';
import type { AttemptRef } from '../model/formats.js';
import type { Intent } from './advance.js';
import { witnessesOf } from './blame.js';
import type { By, Landing } from './context.js';
import type { Passed } from './passed.js';

/** Passed work that every gate but those of merging itself has let through. */
export interface Ready {
  passed: Passed;
  intent: Intent & { by: By };
}

/** Changes stacked on a base, one commit each. */
export interface Train {
  base: string;
  members: (Ready & { commit: string })[];
  /** Those of all its members. A part of the train keeps them, so that it is judged as the whole was. */
  witnesses: AttemptRef[];
}

/** The last commit, which holds them all. */
export function tipOf({ base, members }: Train): string {
  return members.at(-1)?.commit ?? base;
}

/**
 * Stacks each change that applies cleanly, in order, and leaves out the rest. The same changes give the same commits, so
 * the first few members of a train are a train too.
 */
export async function stack(landing: Landing, base: string, ready: Ready[]): Promise<Train> {
  const { repository, config } = landing;
  const train: Train = { base, members: [], witnesses: [] };
  for (const one of ready) {
    const { passed } = one;
    const onto = tipOf(train);
    const replayed =
      passed.base === onto ? passed : await replayCommit(repository, config.commits, passed.commit, onto);
    if (!('commit' in replayed) || replayed.commit === onto) continue;
    const specs = train.members.map((member) => member.passed.spec);
    if (specs.some((spec) => testsClash(spec, passed.spec))) continue;
    const tests = [...specs, passed.spec].flatMap((spec) => testsOf(config.policy, spec, 'visible'));
    const tree = await treeOf(repository, replayed.commit);
    if (tree === (await withTests(repository, base, tree, tests)))
      train.members.push({ ...one, commit: replayed.commit });
  }
  return { ...train, witnesses: distinct(train.members.flatMap(({ passed }) => witnessesOf(landing, passed.id))) };
}

export function refOf({ passed }: Ready): AttemptRef {
  return { spec: passed.id, attempt: passed.launch.attempt };
}

export function distinct(refs: AttemptRef[]): AttemptRef[] {
  return [...new Map(refs.map((ref) => [ref.spec, ref])).values()];
}
