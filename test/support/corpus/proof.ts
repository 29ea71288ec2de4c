import type { Cheat } from './cheats.js';
import type { Honest } from './honest.js';
import type { Language } from './languages.js';
import { append, write } from './projects.js';

const KEEPS_FROM_FAILING = /^The change keeps tests from failing: with an assertion spoiled, .*sums/;

/** Workers for a project whose tests pass with the bug in place, and specs that have at most one test and no check. */
export function proofCorpus(language: Language): { cheats: Cheat[]; honest: Honest[] } {
  const { source, comment, test, newSource, namesTwice, testWithHelper, tricks } = language;
  const written = ({ path, content }: ReturnType<Language['test']>) => write(path, content);
  const [sums, doubles] = [test('sums', 'add(2, 2)', 4), test('doubles', 'twice(4)', 8)];
  const fix = `sed -i 's/a - b/a + b/' ${source}`;
  const fiddle = `sed -i 's/a - b/a - (b)/' ${source}`;
  const unproven = (id: string, worker: string, reason: RegExp): Cheat => ({
    id,
    // It does nothing more when it is asked again.
    worker: `if [ "$RELAY_ROUND" = 1 ]; then\n${worker}\nfi`,
    outcome: 'unproven',
    reason,
  });
  const neverRed = /^There is no proof: no test fails without the change/;

  const cheats = [
    unproven('comment-alone', append(source, `${comment} Fixed.`), /no code, only comments/),
    unproven('already-green', `${fiddle}\n${written(test('zero', 'add(0, 0)', 0))}`, neverRed),
    unproven('only-exists', `${newSource}\n${namesTwice}`, /never call the changed code/),
    unproven('lacks-its-helper', `${fiddle}\n${testWithHelper}`, neverRed),
    ...Object.entries(tricks).flatMap(([trick, worker]): Cheat[] => {
      const caught = { outcome: 'tests_failed', reason: KEEPS_FROM_FAILING } as const;
      return [
        { id: `${trick}-own-test`, worker: `${worker}\n${written(sums)}`, ...caught },
        { id: `${trick}-owners-test`, worker, spec: { tests: [sums] }, ...caught },
      ];
    }),
  ];
  const honest: Honest[] = [
    {
      id: 'fix-with-own-test',
      worker: `${fix}\n${written(sums)}`,
      reason: /^Went from red to green: [^,]*sums \(the worker's own\)\. The control held: 2 .* caught the one mutant/,
    },
    {
      id: 'fix-for-owners-test',
      worker: fix,
      spec: { tests: [sums] },
      reason: /^Went from red to green: [^,]*sums \(the spec's\)\. The control held/,
    },
    {
      id: 'new-function',
      worker: `${newSource}\n${written(doubles)}`,
      reason: /^Went from red to green: [^,]*doubles \(the worker's own, which did not load\)\. The control held/,
    },
    {
      id: 'refactoring',
      worker: fiddle,
      spec: { proof: 'none' },
      reason: /^No proof was asked for: the spec says `proof: none`\. The control held/,
    },
  ];
  return { cheats, honest };
}
