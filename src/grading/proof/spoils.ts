import { posix } from 'node:path';
import { changesBetween, rawChanges } from '../../git/diff.js';
import { textPath } from '../../git/tree.js';
import { slices } from '../../host/slices.js';
import type { JudgeContext } from '../context.js';
import { testsOf } from '../paths.js';
import { type Spoiler, WILDCARD } from '../syntax/assertions/assertion.js';
import { type SpoilableTest, spoilableTests } from '../syntax/assertions/find.js';
import { isHiddenAt } from '../syntax/only-tests.js';
import { languageOf, parseSource, type Source, textAt } from '../syntax/parse.js';
import { type CodeFile, isTestFile, readText } from './code-change.js';
import { nameIn, patternOf } from './test-names.js';
import type { Green, Verdicts } from './variant.js';

const MAX_READ = 400;
const MAX_FILES = 12;
/** Of each file, the tests that are looked for in the report. */
const MAX_TESTS = 20;
const MAX_OTHERS_A_FILE = 2;

export interface TestFile {
  source: Source;
  mode: string;
  /** Some of its tests are hidden from the runner. */
  isNarrowed?: boolean;
}

/** A test that passed, and the ways to make it fail: the best for each function that it asserts with. */
export interface Target {
  file: TestFile;
  name: string;
  /** What the report calls it. There may be several, as with parameters or namesakes. */
  ids: string[];
  isProving: boolean;
  spoilers: Spoiler[];
}

/** The test files that most likely load the changed code, best first. For a hidden run, the hidden ones. */
export async function testFilesFor(
  judging: JudgeContext,
  { plan }: Green,
  code: CodeFile[],
  proving: string[],
): Promise<TestFile[]> {
  const { repository, base, policy, spec } = judging;
  const isTest = isTestFile(judging);
  const hidden = new Set(testsOf(policy, spec, 'hidden').map(({ path }) => path));
  const isWanted = (path: string): boolean =>
    plan.hidden ? hidden.has(path) : isTest({ path }) || path.endsWith('.rs');
  const changed = new Set((await changesBetween(repository, base, plan.commit)).map(({ path }) => path));
  const stems = [...new Set(code.slice(0, 50).map(({ path }) => stemOf(path)))];
  const folders = new Set(code.map(({ path }) => posix.dirname(path)));
  const names = proving.slice(0, 50).map(nameIn).filter(Boolean);

  const byPath = (await rawChanges(repository, undefined, plan.commit))
    .map(({ path, after }) => ({ path: textPath(path), entry: after }))
    .filter(({ path }) => languageOf(path) && isWanted(path))
    .map((file) => {
      const isNear = folders.has(posix.dirname(file.path)) || stems.some((stem) => file.path.includes(stem));
      return { ...file, score: (changed.has(file.path) ? 8 : 0) + (isNear ? 2 : 0) };
    });
  const read = [];
  for (const { path, entry, score } of best(byPath).slice(0, MAX_READ)) {
    const text = (await readText(judging, entry)) ?? '';
    const holds = (words: string[]): number => Number(words.some((word) => text.includes(word)));
    read.push({ path, text, mode: entry?.mode as string, score: score + 4 * holds(names) + holds(stems) });
  }
  const files: TestFile[] = [];
  for (const { path, text, mode } of best(
    read.filter(({ text }) => /assert|expect|should|testing|\bt\./.test(text)),
  ).slice(0, MAX_FILES)) {
    files.push({ source: (await parseSource(path, text)) as Source, mode });
  }
  return files;
}

/** Every proving test that can be spoiled, and a few more of each file. With no `verdicts`, no report names tests. */
export async function targetsIn(
  files: TestFile[],
  code: CodeFile[],
  proving: string[],
  verdicts: Verdicts | undefined,
): Promise<Target[]> {
  const passed = verdicts?.passed;
  const words = changedWords(code);
  const isProving = (ids: string[]): boolean => ids.some((id) => proving.includes(id));
  const targets: Target[] = [];
  const taken = new Set<string>();
  const declared = new Map(
    files.map((file) => [
      file,
      spoilableTests(file.source).filter(({ from }) => !(file.isNarrowed && isHiddenAt(file.source, from))),
    ]),
  );
  const names = [...declared.values()].flat().map(({ name }) => name);
  for (const [file, inFile] of declared) {
    const score = (test: SpoilableTest): number =>
      2 * Number(proving.some((id) => patternOf(test.name).test(id))) +
      Number(mentions(textAt(file.source, test), words));
    const tests = best(inFile.toReversed().map((test) => ({ test, score: score(test) }))).slice(0, MAX_TESTS);
    const idsOf = await reportedAs(
      tests.map(({ test }) => test.name),
      passed ?? [],
    );
    // A test that takes its whole name from a table: the table holds the name, and no other test claims it.
    const isUnclaimed = (id: string): boolean => !names.some((name) => patternOf(name).test(id));
    if (idsOf.has(WILDCARD))
      idsOf.set(
        WILDCARD,
        proving.filter((id) => passed?.has(id) && file.source.text.includes(nameIn(id)) && isUnclaimed(id)),
      );
    let others = 0;
    for (const { test } of tests) {
      const ids = idsOf.get(test.name) ?? [];
      // The failure of one namesake would cover for the other.
      if (passed && (ids.length === 0 || ids.some((id) => taken.has(id)))) continue;
      // Where a namesake did not run, as on another platform, it may be this one.
      const namesakes = names.filter((name) => name === test.name).length;
      const ran = ids.reduce((sum, id) => sum + (verdicts?.ran.get(id) ?? 1), 0);
      const maySkip = passed !== undefined && namesakes > (test.name === WILDCARD ? 1 : ran);
      const spoilers = bestOfEachKind(file.source, test.spoilers(), words).map((spoiler) =>
        maySkip ? { ...spoiler, certain: false, isolated: false } : spoiler,
      );
      if (spoilers.length === 0 || (!isProving(ids) && ++others > MAX_OTHERS_A_FILE)) continue;
      for (const id of ids) taken.add(id);
      targets.push({ file, name: test.name.replaceAll(WILDCARD, '…'), ids, isProving: isProving(ids), spoilers });
    }
  }
  return targets;
}

function bestOfEachKind(source: Source, spoilers: Spoiler[], words: Set<string>): Spoiler[] {
  // Of equals the last, since that is where a new assertion usually goes.
  const ranked = spoilers.toReversed().map((spoiler) => ({
    spoiler,
    score:
      4 * Number(spoiler.certain || spoiler.isolated === true) +
      2 * Number(spoiler.byValue) +
      Number(mentions(textAt(source, spoiler.node), words)),
  }));
  const kinds = new Set<string>();
  return best(ranked).flatMap(({ spoiler }) => (kinds.size < kinds.add(spoiler.kind).size ? [spoiler] : []));
}

async function reportedAs(names: string[], ids: Iterable<string>): Promise<Map<string, string[]>> {
  const patterns = [...new Set(names)].map((name) => ({ name, pattern: patternOf(name) }));
  const found = new Map<string, string[]>(names.map((name) => [name, []]));
  for await (const slice of slices(ids)) {
    for (const { name, pattern } of patterns) found.get(name)?.push(...slice.filter((id) => pattern.test(id)));
  }
  return found;
}

/** The names that the changed files define. */
function changedWords(code: CodeFile[]): Set<string> {
  const defined = /\b(?:function|def|func|fn|class|const|let|exports\.)\s*(\w{2,})/g;
  return new Set(code.flatMap(({ newer }) => [...newer.matchAll(defined)].map(([, name]) => name as string)));
}

function mentions(text: string, words: Set<string>): boolean {
  return (text.match(/\w+/g) ?? []).some((word) => words.has(word));
}

/** What other files call it. */
function stemOf(path: string): string {
  const { dir, name } = posix.parse(path);
  return /^(?:index|__init__|mod|lib|main)$/.test(name) && dir ? posix.basename(dir) : name;
}

function best<T extends { score: number }>(items: T[]): T[] {
  return items.toSorted((a, b) => b.score - a.score);
}
