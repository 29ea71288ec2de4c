import { posix } from 'node:path';
import { changesBetween, rawChanges } from '../../git/diff.js';
import type { Edit } from '../../git/objects.js';
import { textPath } from '../../git/tree.js';
import type { JudgeContext, RunPlan } from '../context.js';
import { hasRules, pathRules } from '../paths.js';
import { withOnlyTests } from '../syntax/only-tests.js';
import { languageOf, parseSource } from '../syntax/parse.js';
import { readText } from './code-change.js';
import type { Comparison } from './comparisons.js';
import { redAgain } from './red-to-green.js';
import { bareSuites, onBaseCode, variantOf, variantPlan } from './variant.js';

/** Further test files stay as they are. */
const MAX_READ = 5000;
const MAX_PARSED = 50;

const DECLARES_TESTS =
  /^[ \t]*(?:(?:test|it|describe|suite|require\(.node:test.\))[.(]|(?:async )?def test|func Test)/m;
const IMPORTS = /\b(?:import|require|from)\b.*/g;

interface TestFile {
  path: string;
  mode?: string;
  text: string;
}

/**
 * The same comparison with only the tests that the worker added or edited, so that it takes a moment however long the
 * suite is. The tree is narrowed and not the command, since that works with any runner. Undefined if nothing would go.
 */
export async function narrowed(judging: JudgeContext, { green, red }: Comparison): Promise<Comparison | undefined> {
  // An exit status cannot show that the remaining tests ran.
  if (!hasRules(judging.policy, 4) || bareSuites(judging, green.run).length > 0) return undefined;
  const edits = await narrowingEdits(judging, green.plan.commit);
  if (edits.length === 0) return undefined;
  const commit = await variantOf(judging, green.plan.commit, edits);
  const plan: RunPlan = { ...variantPlan(green, 'narrow', 'green', commit), with_checks: [] };
  const onBase = await onBaseCode(judging, commit);
  const narrowRed = { ...red, name: 'narrow-red', commit: onBase, setupFrom: onBase };
  judging.expect?.([plan, narrowRed, redAgain(narrowRed, 1), redAgain(narrowRed, 2)]);
  return { red: narrowRed, green: { plan, run: await judging.obtain(plan) }, byOwner: false };
}

async function narrowingEdits(judging: JudgeContext, commit: string): Promise<Edit[]> {
  const { repository, base, policy, spec } = judging;
  const { isTest, isSpecTest } = pathRules(policy, spec);
  // Rust's tests cost what it takes to compile them, and its files name each other.
  const isNarrowed = (path: string): boolean =>
    (isTest(path) || isSpecTest(path)) && ![undefined, 'rust'].includes(languageOf(path));
  const edits: Edit[] = [];
  const leaveOnly = async ({ path, text, mode }: TestFile, isWanted: (test: string) => boolean): Promise<void> => {
    const source = edits.length < MAX_PARSED ? await parseSource(path, text) : undefined;
    const only = source && withOnlyTests(source, isWanted);
    // Where the worker changed only a table or a helper in a file, any of its tests may be the proof.
    if (only && only.text !== text && (only.kept > 0 || !changed.has(path)))
      edits.push({ path, mode, content: only.text });
  };

  const changed = new Map<string, TestFile>();
  for (const { path, before, after } of await changesBetween(repository, base, commit)) {
    if (!after || !isNarrowed(path) || isSpecTest(path)) continue;
    const [older = '', text = ''] = await Promise.all([readText(judging, before), readText(judging, after)]);
    if (!DECLARES_TESTS.test(text)) continue;
    changed.set(path, { path, text, mode: after.mode });
    await leaveOnly({ path, text, mode: after.mode }, (test) => !older.includes(test));
  }
  if (changed.size === 0) return [];

  const others: TestFile[] = [];
  const all = (await rawChanges(repository, undefined, commit)).map(({ path, after }) => ({
    path: textPath(path),
    after,
  }));
  for (const { path, after } of all.filter(({ path }) => isNarrowed(path) && !changed.has(path)).slice(0, MAX_READ))
    others.push({ path, mode: after?.mode, text: (await readText(judging, after)) ?? '' });
  const unneeded = new Set(others.filter(({ text }) => DECLARES_TESTS.test(text)));
  const staying = [...changed.values(), ...others.filter((file) => !unneeded.has(file))];
  const commands = policy.suites.map(({ test }) => test).join('\n');
  const isNamed = ({ path }: TestFile): boolean => commands.includes(posix.basename(path));
  const needs = needsOf(staying);
  for (let found = true; found; ) {
    const needed = [...unneeded].filter((file) => needs.has(file) || isNamed(file));
    for (const file of needed) {
      unneeded.delete(file);
      needs.add(file);
      await leaveOnly(file, () => false);
    }
    found = needed.length > 0;
  }
  return [...edits, ...[...unneeded].map(({ path }): Edit => ({ path, remove: true }))];
}

/** Whether files that stay need another test file: they import its name or, in Go, lie in its package. */
function needsOf(files: TestFile[]): { add(file: TestFile): void; has(file: TestFile): boolean } {
  const [names, packages] = [new Set<string>(), new Set<string>()];
  const add = ({ path, text }: TestFile): void => {
    if (languageOf(path) === 'go') packages.add(posix.dirname(path));
    const imports = (text.match(IMPORTS) ?? []).join(' ');
    // A dot parts the names of Python's modules, and is part of a file's name elsewhere.
    for (const name of imports.match(languageOf(path) === 'python' ? /\w+/g : /[\w.-]+/g) ?? []) names.add(name);
  };
  const has = ({ path }: TestFile): boolean => {
    const { dir, base, name } = posix.parse(path);
    if (languageOf(path) === 'go') return packages.has(dir || '.');
    return names.has(base) || names.has(name) || /^(?:conftest|__init__)$/.test(name);
  };
  files.forEach(add);
  return { add, has };
}
