import type { Change } from '../git/diff.js';
import { textOf } from '../git/objects.js';
import type { TestChanges } from '../model/formats.js';
import type { JudgeContext } from './context.js';
import { withInlineTests } from './inline-tests.js';
import type { PathRules } from './paths.js';
import { inlineRestorations, isRestored, moduleOf } from './restore.js';

/** Finds edits to point out, also in tests that are not restored. Only the first rules use it for Rust. */
const INLINE_TESTS: [file: RegExp, tests: RegExp][] = [
  [/\.rs$/, /#\[(?:cfg\((?:all\(|any\()?test\b|(?:\w+::)?test\b)[\s\S]*|^[ \t]*\/\/[/!].*(?:```|assert).*/gm],
  [/\.py$/, /^[ \t]*>>> .*(?:\n[ \t]*[^\s"'].*)*/gm],
  [/\.[cm]?[jt]sx?$/, /import\.meta\.vitest[\s\S]*/g],
];

/** What a candidate does to tests, for the reviewer. The spec's own tests are not the worker's doing. */
export async function testChanges(
  { repository, base, policy }: JudgeContext,
  changes: Change[],
  rules: PathRules,
): Promise<TestChanges> {
  const found: TestChanges = { restored: [], added: [], changed: [], removed: [], inline: [] };
  const differing = new Set((await inlineRestorations(repository, base, changes, rules)).map(({ path }) => path));
  const gone = new Set(changes.flatMap(({ path, after }) => (after ? [] : moduleOf(path))));
  for (const { path, before, after } of changes) {
    if (rules.isTest(path)) {
      found[before ? (after ? 'changed' : 'removed') : 'added'].push(path);
      if (before && isRestored(rules, path)) found.restored.push(path);
      continue;
    }
    // A new file's tests are only added, unless it takes the place of one that had them.
    const isHeld = differing.has(path) && (before || gone.has(moduleOf(path)));
    const pattern = INLINE_TESTS.find(([file]) => file.test(path))?.[1];
    if (!pattern || !(before || isHeld)) continue;
    const [older, newer] = await Promise.all([textOf(repository, before), textOf(repository, after)]);
    const tests = (text: string): string => (text.match(pattern) ?? []).join('\n');
    const [holds, isRust] = [rules.holdsTests(path), path.endsWith('.rs')];
    const edited =
      (holds && (isHeld || !after) && (await withInlineTests(policy, path, older, '')) !== older) ||
      (!(holds && isRust) && tests(older) !== '' && tests(older) !== tests(newer));
    if (edited) found.inline.push(path);
    // A file's first doctest or Vitest block is only added, too.
    if (isHeld && (edited || !before || isRust) && !rules.mayChange(path)) found.restored.push(path);
  }
  return found;
}
