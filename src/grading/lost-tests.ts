import { rawChanges } from '../git/diff.js';
import { textPath } from '../git/tree.js';
import { flatMapInSlices } from '../host/slices.js';
import type { TestRun } from '../model/formats.js';
import type { JudgeContext } from './context.js';
import { type Expectation, lossFaults, testsIn, without } from './expectation.js';
import type { Fault } from './faults.js';
import { beyond, inventoryAt, inventoryOf, type Tally } from './inventory.js';
import { namedIn } from './naming.js';
import { hasRules, pathRules } from './paths.js';
import { basePlan } from './plans.js';
import { type Comparison, type Rename, type Rewording, renamed, renamesFor, rewordings, wordsOf } from './renames.js';

export interface Wanted extends Comparison {
  expect(rename?: Rename): Promise<Expectation>;
}

/** The tests that a run lacks or skips without leave. Each excuse may cost a run, so the likeliest is tried first. */
export async function lostTests(judging: JudgeContext, run: TestRun, wanted: Wanted): Promise<Fault[]> {
  const { expect, givenUp } = wanted;
  const isKnown = namedIn(judging.policy.known_failing);
  const followsNames = hasRules(judging.policy, 2);
  let [expected, found] = [await expect(), await inventoryOf(judging, run)];
  let lost = await lossFaults(expected, found, isKnown);
  const giveUp = async (tests: Tally): Promise<void> => {
    expected = await without(expected, tests);
    lost = await lossFaults(expected, found, isKnown);
  };
  if (lost.length > 0 && givenUp.length > 0 && (!followsNames || (await keepsNames(judging, givenUp))))
    await giveUp(await testsIn(judging, givenUp));
  if (lost.length === 0 || !followsNames) return lost;

  const changes = await rewordings(judging, run.commit);
  const rename = await renamesFor(judging, wanted, found, changes);
  [expected, found] = [await expect(rename), await renamed(found, rename)];
  lost = await lossFaults(expected, found, isKnown);
  if (lost.length > 0 && givenUp.length > 0) await giveUp(await testsIn(judging, givenUp, rename));
  if (lost.length === 0 || !judging.spec.may_change?.length) return lost;
  const dropped = await droppedFromLists(judging, await beyond(expected.required, found.ran), changes, rename);
  if (dropped.size > 0) await giveUp(await beyond(dropped, found.skipped));
  return lost;
}

/** Whether the base, without these files, shows no new name. Otherwise a random one would seem to have gone with them. */
async function keepsNames(judging: JudgeContext, paths: string[]): Promise<boolean> {
  const base = await inventoryAt(judging, await basePlan(judging));
  const trimmed = await inventoryAt(judging, await basePlan(judging, paths));
  return (await beyond(trimmed.ran, base.ran)).size === 0;
}

/** Those of `absent` that are named for a word which the change takes out, where `may_change` names its file or theirs. */
async function droppedFromLists(
  judging: JudgeContext,
  absent: Tally,
  changes: Rewording[],
  rename: Rename,
): Promise<Tally> {
  const { mayChange, isTest } = pathRules(judging.policy, judging.spec);
  const namedFor = async (files: Rewording[]): Promise<Tally> => {
    const gone = new Set(files.flatMap(({ removed, added }) => [...removed].filter((word) => !added.has(word))));
    const isGone = (word: string): boolean => gone.has(word) && /[\p{L}\p{N}]/u.test(word);
    return new Map(await flatMapInSlices(absent, (entry) => (wordsOf(entry[0]).some(isGone) ? [entry] : [])));
  };
  const [all, allowed] = [await namedFor(changes), await namedFor(changes.filter(({ path }) => mayChange(path)))];
  if (all.size === allowed.size) return allowed;
  const files = (await rawChanges(judging.repository, undefined, judging.base))
    .map(({ path }) => textPath(path))
    .filter((path) => isTest(path) && mayChange(path));
  if (files.length === 0) return allowed;
  const others = await beyond(await beyond(all, allowed), await testsIn(judging, files, rename));
  return beyond(all, others);
}
