import { entriesAt, textOf } from '../git/objects.js';
import { flatMapInSlices } from '../host/slices.js';
import { SEPARATOR } from '../runners/reports/report.js';
import type { JudgeContext, RunPlan } from './context.js';
import { declaredSkips } from './declared-skips.js';
import type { Fault } from './faults.js';
import { beyond, type Inventory, inventoryAt, type Tally, union } from './inventory.js';
import { entriesNaming, groupsHolding } from './naming.js';
import { hasRules, testsOf } from './paths.js';
import { basePlan, replacedBy, specPlans } from './plans.js';
import { type Rename, renamed } from './renames.js';

/**
 * What a candidate's run must hold, so that it cannot pass by losing tests.
 *
 * Say that the base runs `adds` and `rounds` and skips `slow`, and that the spec adds test/cart.test.js, which imports
 * a module that the worker is to write. On the base that file does not load, so the names of its cases are unknown:
 *
 *     required     adds, rounds        both must run again
 *     mustDeclare  test/cart.test.js   it may not pass as a bare file, as it would if the module called `exit(0)`
 *     moreThan     adds, rounds        some other named case must run, and that is the spec's
 *     maySkip      slow                any other skip must be written in the spec's file
 *
 * A run of `adds`, `rounds` and `cart > totals` meets this. One without `rounds`, or with `cart > totals` skipped, does
 * not. Had the file loaded on the base, `cart > totals` would simply be in `required`.
 */
export interface Expectation {
  /** Tests that must run. Whether they pass is judged in faults.ts. */
  required: Tally;
  /** Tests that must pass although `known_failing` fits their names. */
  namesakes: Tally;
  /** Files that declare cases but did not load on the base. */
  mustDeclare: Set<string>;
  /** Set where a test of the spec did not load on the base: a named case must run that is not among these. */
  moreThan?: Tally;
  /** With `moreThan`: the only tests that may be skipped, since those of the spec have no names yet. */
  maySkip?: Tally;
  /** With `maySkip`: the cases that the spec's own text skips. */
  skipsItself?: (id: string) => boolean;
  /** Set where a set-up hook failed on the base: once it is gone, a case must run that is not among `before`. */
  behind?: { hooks: Set<string>; before: Tally };
  /** Set where the base gave no whole report: the only files that may pass without the cases that they declare. */
  mayBeBare?: Set<string>;
}

export const NO_EXPECTATION: Expectation = { required: new Map(), namesakes: new Map(), mustDeclare: new Set() };

/** For a run without the hidden tests. */
export async function visibleExpectation(judging: JudgeContext, rename?: Rename): Promise<Expectation> {
  if (namesNoTests(judging)) return NO_EXPECTATION;
  const { base, visible } = await baselineInventories(judging, rename);
  // One file that does not load can hide others from its run, so both runs count.
  const required = await union(base.ran, visible.ran);
  const mustDeclare = new Set([...base.mustDeclare, ...visible.mustDeclare]);
  const namesakes = await namesakesIn(base, judging.policy.known_failing);
  const expected = {
    required,
    mustDeclare,
    namesakes,
    skipsItself: await skipsOf(judging, 'visible'),
    behind: { hooks: new Set([...base.failedSetUps, ...visible.failedSetUps]), before: required },
    ...(!visible.whole && { mayBeBare: base.bareFiles }),
  };
  const maySkip = base.whole ? await union(base.skipped, visible.skipped) : undefined;
  if (visible === base) return expected;
  if (hasNewUnloaded(visible, base)) return { ...expected, moreThan: required, maySkip };
  // A run that was cut short may still have shown all of the spec's cases.
  return { ...expected, ...(!visible.whole && { moreThan: base.ran, maySkip }) };
}

/** For a run with the hidden tests. `run` is that of the same tree without the hidden tests. */
export async function hiddenExpectation(judging: JudgeContext, run: RunPlan, rename?: Rename): Promise<Expectation> {
  const { visible, hidden } = await baselineInventories(judging, rename);
  if (!hidden || namesNoTests(judging)) return NO_EXPECTATION;
  const shown = await inventoryUnder(judging, run, rename);
  const { ran, mustDeclare } = hidden;
  // A hidden test that replaces a file may keep all of its names.
  if ((await replacedBy(judging, 'hidden')).length > 0) return { ...NO_EXPECTATION, required: ran, mustDeclare };
  const unseen = hasNewUnloaded(hidden, visible) || !hidden.whole;
  return {
    ...NO_EXPECTATION,
    required: await union(ran, shown.passed),
    mustDeclare,
    skipsItself: await skipsOf(judging, 'hidden'),
    behind: {
      hooks: new Set([...hidden.failedSetUps].filter((id) => !visible.failedSetUps.has(id))),
      before: shown.ran,
    },
    ...(unseen && { moreThan: shown.passed, maySkip: await union(shown.skipped, hidden.skipped) }),
    ...(!hidden.whole && { mayBeBare: shown.bareFiles }),
  };
}

/** The tests that go with these files, found by running the base without them: reports seldom name files. */
export async function testsIn(judging: JudgeContext, paths: string[], rename?: Rename): Promise<Tally> {
  const { base } = await baselineInventories(judging, rename);
  const trimmed = await inventoryUnder(judging, await basePlan(judging, paths), rename);
  const gone = await beyond(base.ran, trimmed.ran);
  if (trimmed.whole && !hasNewUnloaded(trimmed, base)) return gone;
  // Other tests needed those files. Only what the files name is theirs.
  const entries = await entriesAt(judging.repository, judging.base, paths);
  const text = (await Promise.all([...entries.values()].map((entry) => textOf(judging.repository, entry)))).join('\n');
  const isNamed = (id: string): boolean => {
    const names = id.split(SEPARATOR).slice(-2);
    const [group = '', name = group] = names.map(
      (part) =>
        part
          .split('::')
          .at(-1)
          ?.replace(/[[/].*/, '') ?? '',
    );
    return (name !== '' && text.includes(name)) || ["'", '"', '`'].some((mark) => text.includes(mark + group + mark));
  };
  return new Map([...gone].filter(([id]) => isNamed(id)));
}

/** The expectation, less the tests that `may_change` has given up. */
export async function without(expected: Expectation, tests: Tally): Promise<Expectation> {
  const { required, namesakes, moreThan } = expected;
  return {
    ...expected,
    required: await beyond(required, tests),
    namesakes: await beyond(namesakes, tests),
    // The tests behind a hook have no names, so any of them may be among those given up.
    behind: undefined,
    moreThan: moreThan && (await beyond(moreThan, tests)),
  };
}

/** Where a run falls short of the expectation. `excused` tests are those of `known_failing`. */
export async function lossFaults(
  expected: Expectation,
  found: Inventory,
  excused: (id: string) => boolean,
): Promise<Fault[]> {
  const absent = await beyond(expected.required, found.ran);
  // A test that failed before it started its subtests is reported as their group once it gets that far.
  const grown = await groupsHolding(absent, found.ran.keys());
  const faults = await flatMapInSlices(absent, ([id, count]): Fault[] =>
    excused(id) || (count === 1 && grown.has(id))
      ? []
      : [{ kind: found.skipped.has(id) ? 'skipped' : 'missing', subject: id }],
  );
  for (const id of (await beyond(expected.namesakes, found.passed)).keys()) {
    faults.push({ kind: found.ran.has(id) ? 'failed' : 'missing', subject: id });
  }
  const { moreThan, maySkip, skipsItself, behind, mayBeBare, mustDeclare } = expected;
  for (const id of maySkip ? (await beyond(found.skipped, maySkip)).keys() : []) {
    if (!excused(id) && !skipsItself?.(id)) faults.push({ kind: 'skipped', subject: id });
  }
  const hook = [...(behind?.hooks ?? [])].find((id) => !excused(id));
  if (behind && hook && [...found.failedSetUps].every(excused)) {
    const started = [...(await beyond(found.ran, behind.before)).keys()].some((id) => !found.bareFiles.has(id));
    if (!started) faults.push({ kind: 'missing', subject: `the tests behind ${hook}` });
  }
  const isUnseen = (id: string): boolean => mayBeBare !== undefined && found.cutShort.has(id) && !mayBeBare.has(id);
  const bare = [...found.bareFiles].filter((id) => mustDeclare.has(id) || isUnseen(id));
  for (const id of bare) faults.push({ kind: 'other', subject: `${id} ended before it reported any named case.` });
  const added = moreThan && (await beyond(found.ran, moreThan));
  if (added && bare.length === 0 && [...added.keys()].every((id) => found.bareFiles.has(id))) {
    const subject = 'A test file of the spec, which does not load on the base, reported no named case.';
    if ([...found.unloaded].every(excused)) faults.push({ kind: 'other', subject });
  }
  return faults;
}

/** An entry of `known_failing` that fits several tests was written for those that fail, not for their namesakes. */
async function namesakesIn({ ran, passed }: Inventory, knownFailing: string[]): Promise<Tally> {
  if (knownFailing.length === 0) return new Map();
  const naming = entriesNaming(knownFailing);
  const used = new Set(await flatMapInSlices((await beyond(ran, passed)).keys(), naming));
  const isNamesake = (entries: string[]): boolean => entries.length > 0 && entries.every((entry) => used.has(entry));
  return new Map(await flatMapInSlices(passed, (entry) => (isNamesake(naming(entry[0])) ? [entry] : [])));
}

function hasNewUnloaded(after: Inventory, before: Inventory): boolean {
  return [...after.unloaded].some((id) => !before.unloaded.has(id));
}

async function skipsOf(
  { policy, spec }: JudgeContext,
  kind: 'visible' | 'hidden',
): Promise<Expectation['skipsItself']> {
  return hasRules(policy, 2) ? declaredSkips(testsOf(policy, spec, kind)) : undefined;
}

async function inventoryUnder(judging: JudgeContext, plan: RunPlan, rename?: Rename): Promise<Inventory> {
  const inventory = await inventoryAt(judging, plan);
  return rename ? renamed(inventory, rename) : inventory;
}

async function baselineInventories(
  judging: JudgeContext,
  rename?: Rename,
): Promise<{ base: Inventory; visible: Inventory; hidden?: Inventory }> {
  const base = await inventoryUnder(judging, await basePlan(judging), rename);
  const plans = await specPlans(judging);
  const [visible = base, hidden] = await Promise.all(
    [plans.visible, plans.hidden].map(async (plan) =>
      plan?.with_suites ? inventoryUnder(judging, plan, rename) : undefined,
    ),
  );
  return { base, visible, hidden };
}

function namesNoTests({ policy }: JudgeContext): boolean {
  return policy.suites.every(({ report }) => report === 'exit-code');
}
