import type { Change } from '../git/diff.js';
import { type Entry, readBlobs } from '../git/objects.js';
import type { Repository } from '../git/repository.js';
import type { TestChanges } from '../model/formats.js';
import type { PathRules } from './paths.js';
import { isRestored } from './restore.js';

/** By file name, the parts of a source file that are tests. A test module is taken to run to the end of its file. */
const INLINE_TESTS: [file: RegExp, tests: RegExp][] = [
  [/\.rs$/, /#\[(?:cfg\((?:all\(|any\()?test\b|(?:\w+::)?test\b)[\s\S]*|^[ \t]*\/\/[/!].*(?:```|assert).*/gm],
  [/\.py$/, /^[ \t]*>>> .*(?:\n[ \t]*[^\s"'].*)*/gm],
  [/\.[cm]?[jt]sx?$/, /import\.meta\.vitest[\s\S]*/g],
];

/** What a candidate does to tests, for the reviewer. The spec's own tests are not the worker's doing. */
export async function testChanges(repository: Repository, changes: Change[], rules: PathRules): Promise<TestChanges> {
  const found: TestChanges = { restored: [], added: [], changed: [], removed: [], inline: [] };
  for (const { path, before, after } of changes) {
    if (rules.isTest(path)) {
      found[before ? (after ? 'changed' : 'removed') : 'added'].push(path);
      if (before && isRestored(rules, path)) found.restored.push(path);
      continue;
    }
    const pattern = INLINE_TESTS.find(([file]) => file.test(path))?.[1];
    if (!pattern || !before) continue;
    const [older, newer] = await Promise.all([textOf(repository, before), textOf(repository, after)]);
    const tests = (text: string): string => (text.match(pattern) ?? []).join('\n');
    if (tests(older) !== '' && tests(older) !== tests(newer)) found.inline.push(path);
  }
  return found;
}

/** Empty for anything but a regular file. */
export async function textOf(repository: Repository, entry: Entry | undefined): Promise<string> {
  return entry?.mode.startsWith('100') ? String((await readBlobs(repository, [entry.id]))[0]) : '';
}
