import { posix } from 'node:path';
import { escapeGlob } from '../../model/globs.js';
import type { Folder } from '../project/folder.js';
import { type Command, unquoted } from '../project/shell.js';
import { testGlobs } from '../project/test-globs.js';
import type { Detection } from '../runner.js';
import { manifestOf } from './manifest.js';

export const SCRIPT_FILE = /\.[cm]?[jt]sx?$/;
const DECLARES_TESTS = /^(?:describe|it|test|suite|context|tape?|t\.test)(?:\.\w+)?\(\s*['"`]/m;
const SETTINGS_FILE = /^(?:(?:jest|vitest|vite|ava)\.config|\.mocharc)\.\w+$/;
const PRELOAD_OPTION = /^(?:-[rc]|--(?:require|import|file|config|opts|loader))$/;
const PRELOAD_SETTING =
  /\b(?:setupFiles\w*|globalSetup|testEnvironment|require|file)["']?\s*:\s*(\[[^\]]*\]|(?:\s*- .*)+|\S+)/g;

/** Files that declare tests or that a command names as tests, and those that the runner is told to load first. */
export function testFiles(folder: Folder, commands: Command[]): Pick<Detection, 'tests' | 'locked'> {
  const words = commands.flatMap(({ words }) => words.slice(1).flatMap((word) => unquoted(word).split('=')));
  const isPreload = (_: string, index: number): boolean => PRELOAD_OPTION.test(words[index - 1] ?? '');
  const { jest, mocha, ava } = manifestOf(folder);
  const settings = [
    JSON.stringify([jest, mocha, ava]),
    ...folder.files.filter((file) => SETTINGS_FILE.test(file)).map(folder.read),
  ];
  const inSettings = [...settings.join('\n').matchAll(PRELOAD_SETTING)].flatMap(
    ([, value = '']) => value.replaceAll('<rootDir>', '.').match(/[\w./-]+/g) ?? [],
  );
  const preloads = [...words.filter(isPreload), ...inSettings].flatMap(
    (path) => ['', '.js', '.cjs', '.mjs', '.ts'].map((end) => posix.normalize(path + end)).find(folder.has) ?? [],
  );
  const named = words.flatMap((word, index) => {
    const [top = ''] = posix.normalize(word).split('/');
    if (isPreload(word, index) || !/^_*(?:tests?|specs?)(?![a-z])/i.test(top)) return [];
    return folder.has(top) ? escapeGlob(top) : `${escapeGlob(top)}/**`;
  });
  return { tests: [...testGlobs(folder, SCRIPT_FILE, DECLARES_TESTS), ...named], locked: preloads.map(escapeGlob) };
}
