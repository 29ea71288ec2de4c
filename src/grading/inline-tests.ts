import type { Policy } from '../model/formats.js';
import { restoreDoctests, withDoctests } from './inline/python.js';
import { withRustTests } from './inline/rust.js';
import { vitestBlocks, withVitestBlocks } from './inline/vitest.js';
import { hasRules } from './paths.js';
import { languageOf, parseSource, type Source } from './syntax/parse.js';

/** `code` with the inline tests of `tests` in place of its own; either may be empty. */
export async function withInlineTests(policy: Policy, path: string, code: string, tests: string): Promise<string> {
  const language = code === tests ? undefined : languageOf(path);
  if (language === 'rust') return withRustTests(policy, path, code, tests);
  if (!hasRules(policy, 4)) return code;
  if (language === 'python') return withDoctests(path, code, tests);
  return language === 'javascript' ? withVitestBlocks(path, code, tests) : code;
}

/** A candidate's file with the inline tests of the base's. A doctest follows a function that the candidate renames. */
export function withInstalledTests(policy: Policy, path: string, code: string, base: string): Promise<string> {
  return languageOf(path) === 'python' && hasRules(policy, 4)
    ? restoreDoctests(path, code, base)
    : withInlineTests(policy, path, code, base);
}

/** Parses a file so that `isInlineTest` knows its Vitest blocks. */
export async function parseWithInlineTests(policy: Policy, path: string, text: string): Promise<Source | undefined> {
  const source = await parseSource(path, text);
  return source && hasRules(policy, 4) ? { ...source, testBlocks: vitestBlocks(source) } : source;
}
