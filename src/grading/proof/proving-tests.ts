import { flatMapInSlices } from '../../host/slices.js';
import type { Proof, ProvingTest, TestChanges } from '../../model/formats.js';
import type { JudgeContext } from '../context.js';
import type { CodeChange } from './code-change.js';
import { type Comparison, comparisonsFor } from './comparisons.js';
import type { Subject } from './control.js';
import { narrowed } from './narrow.js';
import { addsSource, callNoChangedCode } from './new-source.js';
import { redToGreen, repeatable } from './red-to-green.js';
import { type Green, verdictsOf } from './variant.js';

/** The tests that went from red to green, by the whole run in which they passed. */
export interface Found {
  tests: Map<Green, ProvingTest[]>;
  /** Why those that might have counted did not. */
  lack: NonNullable<Proof['lack']>;
  /** Set where some of them were seen to fail in a narrowed tree. */
  narrow?: Subject;
}

/** Whose tests can prove a change. A test can read a comment, but that shows nothing at work. The owner may still ask for just that. */
const AUTHORS: Record<CodeChange['reaches'], ProvingTest['author'][]> = {
  code: ['spec', 'base', 'worker'],
  helpers: ['spec', 'base'],
  documentation: ['spec', 'base'],
  comments: ['spec'],
  tests: ['spec'],
};

export async function findProvingTests(
  judging: JudgeContext,
  greens: Green[],
  changes: TestChanges,
  { files, reaches }: CodeChange,
): Promise<Found> {
  const found: Found = { tests: new Map(), lack: reaches === 'code' ? 'never_red' : reaches };
  const seen = new Set<string>();

  /**
   * A test that the proof would rest on alone must fail three times and pass twice. One that tosses a coin gets through
   * less than 4 times in 100, however the coin is weighted. `greensAgain` is how many of those passes are still due.
   */
  const provingIn = async (
    comparison: Comparison,
    reds: ProvingTest[],
    greensAgain: number,
  ): Promise<ProvingTest[]> => {
    let tests = await flatMapInSlices(reds, (test) =>
      !seen.has(test.id) && AUTHORS[reaches].includes(test.author) ? [test] : [],
    );
    const keep = (kept: ProvingTest[], lack: Found['lack']): void => {
      if (tests.length > 0 && kept.length === 0) found.lack = lack;
      tests = kept;
    };
    const didNotLoad = ({ author, red }: ProvingTest): boolean => author === 'worker' && red === 'load';
    if (tests.some(didNotLoad) && !(await addsSource(judging.policy, files)))
      keep(
        tests.filter((test) => !didNotLoad(test)),
        'unloaded',
      );
    const standsAlone = seen.size === 0 && !tests.some(({ author }) => author === 'spec');
    const areWorkers = tests.length > 0 && tests.every(({ author }) => author === 'worker');
    if (standsAlone && areWorkers && (await callNoChangedCode(judging, comparison.green, files, idsOf(tests))))
      keep([], 'uncalled');
    const repeats = standsAlone ? { reds: 2, greens: greensAgain } : { reds: 1, greens: 0 };
    keep(await repeatable(judging, comparison, tests, repeats), 'flaky');
    return tests;
  };

  /** The narrowed tree is tried first. The whole suite then serves for tests that need the others, or a changed fixture. */
  const provingInNarrowed = async (whole: Comparison, narrow: Comparison): Promise<ProvingTest[]> => {
    const { passed } = await verdictsOf(judging, whole.green.run);
    const reds = (await redToGreen(judging, narrow)).filter(({ id }) => passed.has(id));
    const tests = await provingIn(narrow, reds, 0);
    if (tests.length > 0) found.narrow = { green: narrow.green, proving: idsOf(tests) };
    if (tests.length > 0 || seen.size > 0) return tests;
    const judged = new Set(idsOf(reds));
    const others = await flatMapInSlices(await redToGreen(judging, whole), (test) =>
      judged.has(test.id) ? [] : [test],
    );
    // For a test that ran in the narrowed tree this is a second chance, so it must pass twice more to keep the odds.
    const { ran } = await verdictsOf(judging, narrow.green.run);
    return provingIn(whole, others, others.some(({ id }) => ran.has(id)) ? 3 : 1);
  };

  for (const comparison of await comparisonsFor(judging, greens, changes)) {
    const { green, red, byOwner, ofWorkersTests } = comparison;
    if (!byOwner && reaches !== 'code' && red.with_checks.length === 0) continue;
    const narrow = ofWorkersTests && (await narrowed(judging, comparison));
    const tests = narrow
      ? await provingInNarrowed(comparison, narrow)
      : await provingIn(comparison, await redToGreen(judging, comparison), 1);
    for (const { id } of tests) seen.add(id);
    found.tests.set(green, (found.tests.get(green) ?? []).concat(tests));
  }
  return found;
}

function idsOf(tests: ProvingTest[]): string[] {
  return tests.map(({ id }) => id);
}
