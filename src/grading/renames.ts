import { changesBetween } from '../git/diff.js';
import { textOf } from '../git/objects.js';
import { flatMapInSlices, slices } from '../host/slices.js';
import type { JudgeContext, RunPlan } from './context.js';
import { add, beyond, type Inventory, inventoryAt, type Tally } from './inventory.js';
import { within } from './paths.js';

/**
 * A test may change its name although its file stays as it was. The name is then split into words, those that explain
 * the change are left out, and tests of which the same is left are counted under one name:
 *
 *     parses kilogarm, parses kilogram   both words are on lines of the source that the change rewrote
 *     saves user k3x, saves user 9qz     a second run of the same commit does not repeat those words
 *
 * So each test that goes needs one like it in its place.
 */
export type Rename = (id: string) => string;

/** What a change does to the words of one file of the source. */
export interface Rewording {
  path: string;
  /** Those of the lines that it removes, and of those that it adds. */
  removed: Set<string>;
  added: Set<string>;
}

const WORD = /[\p{L}\p{N}]+|[^\s_]/gu;
const MAX_LIST_LENGTH = 2 ** 20;

export function wordsOf(text: string): string[] {
  return text.toLowerCase().match(WORD) ?? [];
}

export async function rewordings({ repository, base, policy }: JudgeContext, commit: string): Promise<Rewording[]> {
  const isTest = within(policy, policy.tests);
  const found: Rewording[] = [];
  for (const { path, before, after } of await changesBetween(repository, base, commit)) {
    if (!before || !after || isTest(path)) continue;
    const texts = [await textOf(repository, before), await textOf(repository, after)];
    if (texts.some(({ length }) => length > MAX_LIST_LENGTH)) continue;
    const [older, newer] = texts.map((text) => new Set(text.split('\n'))) as [Set<string>, Set<string>];
    const only = (own: Set<string>, other: Set<string>): Set<string> =>
      new Set([...own].flatMap((line) => (other.has(line) ? [] : wordsOf(line))));
    found.push({ path, removed: only(older, newer), added: only(newer, older) });
  }
  return found;
}

/** For names that come from a list in the source. `lost` were expected, and `fresh` were not. */
export async function correctedNames(changes: Rewording[], lost: string[], fresh: string[]): Promise<Rename> {
  const [removed, added] = [new Set<string>(), new Set<string>()];
  for (const change of changes) {
    for (const word of change.removed) removed.add(word);
    for (const word of change.added) added.add(word);
  }
  const shapes = (ids: string[], source: Set<string>): Promise<[id: string, shape: string][]> =>
    flatMapInSlices(ids, (id): [string, string][] => {
      const words = wordsOf(id);
      const kept = words.filter((word) => !removed.has(word) && !added.has(word));
      return words.some((word) => source.has(word)) ? [[id, kept.join(' ')]] : [];
    });
  const [older, newer] = [await shapes(lost, removed), await shapes(fresh, added)];
  const [labels, replaced, names] = [new Map<string, string>(), new Set<string>(), new Map<string, string>()];
  for await (const slice of slices(newer)) for (const [, shape] of slice) replaced.add(shape);
  for await (const slice of slices(older))
    for (const [id, shape] of slice) if (replaced.has(shape)) labels.set(shape, id);
  for await (const slice of slices(older.concat(newer)))
    for (const [id, shape] of slice) names.set(id, labels.get(shape) ?? id);
  return (id) => names.get(id) ?? id;
}

/** For names that hold the time or something random. Each pair is of two runs of one commit. */
export async function randomNames(pairs: [Inventory, Inventory][]): Promise<Rename> {
  const [steady, vocabulary, fickle] = [new Set<string>(), new Set<string>(), [] as string[]];
  for (const [first, second] of pairs) {
    const again = new Set<string>();
    for await (const slice of slices(idsOf(second))) for (const word of slice.flatMap(wordsOf)) again.add(word);
    for await (const slice of slices(idsOf(first))) {
      for (const id of slice) {
        if (second.ran.has(id) || second.skipped.has(id)) steady.add(id);
        else fickle.push(id);
        // Numbers and signs come up again by chance.
        for (const word of wordsOf(id)) if (again.has(word) && /^\p{L}{2,}$/u.test(word)) vocabulary.add(word);
      }
    }
  }
  const shapeOf = (id: string): string =>
    wordsOf(id)
      .filter((word) => vocabulary.has(word))
      .join(' ');
  const labels = new Map<string, string>();
  for await (const slice of slices(fickle)) for (const id of slice) labels.set(shapeOf(id), id);
  return (id) => (labels.size === 0 || steady.has(id) ? id : (labels.get(shapeOf(id)) ?? id));
}

export interface Comparison {
  /** The runs on the base's code that say which tests to expect. */
  baseline: RunPlan[];
  /** The run of the same tree without the hidden tests, which says so too. */
  shown?: RunPlan;
  /** The run of the same code with the installed tests. What it still reports, the source did not rename. */
  restored?: RunPlan;
  /** The changed files whose tests `may_change` gives up. */
  givenUp: string[];
}

/** How to compare the names in `found` with those of other runs. Those are run again only if a name is unexplained. */
export async function renamesFor(
  judging: JudgeContext,
  { baseline, shown, restored, givenUp }: Comparison,
  found: Inventory,
  changes: Rewording[],
): Promise<Rename> {
  const known = await Promise.all(baseline.map((plan) => inventoryAt(judging, plan)));
  const isFresh = (id: string): boolean => !found.bareFiles.has(id) && !known.some(({ ran }) => ran.has(id));
  const fresh = await flatMapInSlices(found.ran.keys(), (id) => (isFresh(id) ? id : []));
  let lost: string[] = [];
  for (const { ran } of fresh.length > 0 ? known : []) {
    let absent = await beyond(ran, found.ran);
    if (restored && absent.size > 0) {
      const goneThere = await beyond(ran, (await inventoryAt(judging, restored)).ran);
      absent = await beyond(absent, await beyond(absent, goneThere));
    }
    lost = lost.concat(await flatMapInSlices(absent.keys(), (id) => (found.skipped.has(id) ? [] : id)));
  }
  const corrected = await correctedNames(changes, lost, fresh);

  const now = await renamed(found, corrected);
  const pairs: [Inventory, Inventory][] = [];
  const isNewlySkipped = [...found.skipped.keys()].some(
    (id) => isFresh(id) && !known.some(({ skipped }) => skipped.has(id)),
  );
  const plans = shown ? [...baseline, shown] : baseline;
  // With no new name to take a lost one's place, a second run could only tell whose tests were given up.
  for (const plan of fresh.length + givenUp.length > 0 || isNewlySkipped ? plans : []) {
    const first = await inventoryAt(judging, plan);
    const then = await renamed(first, corrected);
    const gone = await beyond(await beyond(then.ran, now.ran), now.skipped);
    if (gone.size === 0 && (await beyond(await beyond(then.skipped, now.skipped), now.ran)).size === 0) continue;
    pairs.push([first, await inventoryAt(judging, { ...plan, name: `${plan.name}-again`, rerun: plan.rerun + 1 })]);
  }
  const random = await randomNames(pairs);
  return (id) => (found.bareFiles.has(id) ? id : random(corrected(id)));
}

export async function renamed(inventory: Inventory, rename: Rename): Promise<Inventory> {
  const recount = async (tally: Tally): Promise<Tally> => {
    const counts: Tally = new Map();
    for await (const slice of slices(tally)) for (const [id, count] of slice) add(counts, rename(id), count);
    return counts;
  };
  const { ran, passed, skipped } = inventory;
  return { ...inventory, ran: await recount(ran), passed: await recount(passed), skipped: await recount(skipped) };
}

function* idsOf({ ran, skipped }: Inventory): Generator<string> {
  yield* ran.keys();
  yield* skipped.keys();
}
