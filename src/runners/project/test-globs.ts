import { posix } from 'node:path';
import { escapeGlob } from '../../model/globs.js';
import type { Folder } from './folder.js';

const NOT_THE_PROJECTS = /(^|\/)(node_modules|vendor|third_party|examples?|docs?|templates?|bench(marks?)?|\.[^/]+)\//;
const NAMED_FOR_TESTS = /^(?:.*?\/)??_*(?:[a-z]+[-_])?(?:tests?|specs?|testing|checks)(?:[-_][\w-]+)?_*\//i;
const TEST_NAME = /[._](?:test|spec)(?=\.\w+$)|(?<=^|\/)test_/;
const TEST_FOLDER = /(?:^|\/)(?:tests?|__tests__)\//;
const MAX_READ = 5000;

/**
 * Globs for the files of this kind whose text declares tests. Each stands for its folder where that is named for tests or
 * holds nothing else, and otherwise for its ending, as in `*.unit.js`. Those that the preset covers are left out later.
 */
export function testGlobs(folder: Folder, kind: RegExp, declaresTests: RegExp): string[] {
  const sources = folder.files.filter((file) => kind.test(file) && !NOT_THE_PROJECTS.test(file)).slice(0, MAX_READ);
  const tests = new Set(sources.filter((file) => declaresTests.test(folder.read(file))));
  const others = sources.filter((file) => !tests.has(file));
  const withCode = new Set(
    others.flatMap((file) => [...file.matchAll(/\//g)].map(({ index }) => file.slice(0, index))),
  );
  const globOf = (file: string): string => {
    const [named, parent] = [NAMED_FOR_TESTS.exec(file)?.[0], posix.dirname(file)];
    if (named) return `${escapeGlob(named)}**`;
    const ending = /[._-][a-z]+\.\w+$/i.exec(posix.basename(file))?.[0];
    const isAlike = (other: string): boolean => other !== file && other.endsWith(ending ?? '');
    if (ending && sources.some(isAlike) && !others.some(isAlike)) return `**/*${ending}`;
    return parent === '.' || withCode.has(parent) ? escapeGlob(file) : `${escapeGlob(parent)}/**`;
  };
  // A test that lies beside its source shows nothing of its folder, which may well be named `checks` or `spec`.
  const isBesideCode = (file: string): boolean =>
    TEST_NAME.test(file) &&
    (folder.has(file.replace(TEST_NAME, '')) || !NAMED_FOR_TESTS.test(file.replace(/\/.*/, '/')));
  const isOdd = (file: string): boolean => !isBesideCode(file) && !TEST_FOLDER.test(file);
  return [...new Set([...tests].filter(isOdd).map(globOf))];
}
