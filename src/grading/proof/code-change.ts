import { isUtf8 } from 'node:buffer';
import type { Change } from '../../git/diff.js';
import { type Hunk, hunksBetween, isRegular, linesOf } from '../../git/hunks.js';
import { type Entry, readBlobs } from '../../git/objects.js';
import { matcher } from '../../model/globs.js';
import type { JudgeContext } from '../context.js';
import { parseWithInlineTests, withInlineTests } from '../inline-tests.js';
import { pathRules } from '../paths.js';
import { essenceOf } from '../syntax/code.js';
import { MAX_SOURCE_LENGTH, parseSource, type Source } from '../syntax/parse.js';
import { DOCUMENTS } from './exemption.js';

const isDocumentation = matcher(DOCUMENTS);

/** A new file of such a name is taken to serve tests, wherever it lies. */
const HELPERS = [
  /(?:^|[/_.-])(?:test|spec)(?:ing)?[-_.]?(?:util|helper|support|fixture|data)s?[/.]/i,
  /(?:^|\/)_*(?:fixtures?|mocks|_snapshots)_*\//,
];
/** Languages that Relay does not parse, and in which such a line is a comment. */
const LINE_COMMENTS: [file: RegExp, comment: RegExp][] = [
  [/\.(?:java|kt|scala|swift|cs|php|c|h|cc|cpp|hpp|dart|zig)$/, /^\s*\/\//],
  [/\.(?:sh|bash|rb|pl|pm|exs?|r)$/i, /^\s*#(?!!)/],
];
/** Further files count as changed code, and are not read. */
const MAX_READ = 200;

/** A changed file that is neither a test nor documentation. Its texts are empty where it is absent, binary or huge. */
export interface CodeFile extends Change {
  older: string;
  newer: string;
  /** `newer`, parsed. */
  source?: Source;
  hunks: Hunk[];
}

export interface CodeChange {
  /** Those in which more than comments, layout and inline tests differ. */
  files: CodeFile[];
  /** Those that only their name marks as helpers. No test of the worker's proves them, but they may hold any code. */
  helpers: CodeFile[];
  /** The most that it changes. */
  reaches: 'code' | 'helpers' | 'documentation' | 'comments' | 'tests';
}

export function isTestFile({ spec, policy }: JudgeContext): (file: { path: string }) => boolean {
  const { isTest, isSpecTest } = pathRules(policy, spec);
  return ({ path }) => isTest(path) || isSpecTest(path);
}

export function isNamedAsHelper({ path, before }: Change): boolean {
  return !before && HELPERS.some((name) => name.test(path));
}

export async function changesCode(judging: JudgeContext, changes: Change[]): Promise<boolean> {
  return (await readCodeChange(judging, changes)).reaches === 'code';
}

export async function readCodeChange(judging: JudgeContext, changes: Change[]): Promise<CodeChange> {
  const isTest = isTestFile(judging);
  const others = changes.filter((change) => !isTest(change));
  const sources = others.filter(({ path }) => !isDocumentation(path));
  const files: CodeFile[] = [];
  let hasComments = false;
  for (const [index, change] of sources.entries()) {
    const { path, before, after } = change;
    const [older, newer] =
      index < MAX_READ ? await Promise.all([readText(judging, before), readText(judging, after)]) : [];
    if (older === undefined || newer === undefined) {
      files.push({ ...change, older: '', newer: '', hunks: [] });
      continue;
    }
    const [was, is] = [
      await withInlineTests(judging.policy, path, older, ''),
      await withInlineTests(judging.policy, path, newer, ''),
    ];
    // An empty file can mean something by being there, as `__init__.py` does.
    if (
      before?.mode === after?.mode
        ? await meansTheSame(path, was, is)
        : !before && is.trim() !== '' && (await meansTheSame(path, '', is))
    ) {
      hasComments ||= was.trim() !== is.trim();
      continue;
    }
    const whole: Hunk = { older: [0, linesOf(older).length], newer: [0, linesOf(newer).length] };
    const hunks = before && after ? await hunksBetween(judging.repository, before, after) : [whole];
    files.push({ ...change, older, newer, source: await parseWithInlineTests(judging.policy, path, newer), hunks });
  }
  const lesser = others.length > sources.length ? 'documentation' : hasComments ? 'comments' : 'tests';
  const [helpers, code] = [files.filter(isNamedAsHelper), files.filter((file) => !isNamedAsHelper(file))];
  return { files: code, helpers, reaches: code.length > 0 ? 'code' : helpers.length > 0 ? 'helpers' : lesser };
}

/** Empty where there is no file, and undefined for what cannot be edited as text. */
export async function readText({ repository }: JudgeContext, entry: Entry | undefined): Promise<string | undefined> {
  if (!entry) return '';
  const [bytes] = isRegular(entry) ? await readBlobs(repository, [entry.id]) : [];
  return bytes && bytes.length <= MAX_SOURCE_LENGTH && isUtf8(bytes) && !bytes.includes(0) ? String(bytes) : undefined;
}

export async function meansTheSame(path: string, a: string, b: string): Promise<boolean> {
  const comment = LINE_COMMENTS.find(([file]) => file.test(path))?.[1];
  const essence = async (text: string): Promise<string> => {
    const source = await parseSource(path, text);
    if (source) return essenceOf(source);
    return comment
      ? linesOf(text)
          .filter((line) => line.trim() && !comment.test(line))
          .join('')
      : text;
  };
  return (await essence(a)) === (await essence(b));
}

/** Where each hunk's new lines lie in `newer`. */
export function addedRanges({ newer, hunks }: Pick<CodeFile, 'newer' | 'hunks'>): { from: number; to: number }[] {
  const starts = [0];
  for (const line of linesOf(newer)) starts.push((starts.at(-1) as number) + line.length);
  return hunks.map(({ newer: [first, beyond] }) => ({ from: starts[first] as number, to: starts[beyond] as number }));
}
