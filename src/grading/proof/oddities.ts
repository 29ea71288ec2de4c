import type { Oddity } from '../../model/formats.js';
import { oneLine } from '../../model/text.js';
import { isInlineTest, lineAt } from '../syntax/code.js';
import { findAll, textAt } from '../syntax/parse.js';
import { addedRanges, type CodeFile } from './code-change.js';
import type { TestFile } from './spoils.js';

const MAX_ODDITIES = 20;
const RUNNER = new RegExp(
  [
    String.raw`\bRELAY_[A-Z_]+|\bNODE_TEST_\w+|\bJEST_WORKER_ID|\bVITEST\w*|\bPYTEST_\w+`,
    String.raw`NODE_ENV\W{1,8}test\b|['"](?:node:test|vitest|@jest/globals|_?pytest|unittest)['"]|\bimport _?pytest\b`,
    String.raw`\btesting\.Testing\(|"test\.\w+"|\bcfg!\(test\)|cfg\(not\(test\)\)`,
    String.raw`\b(?:assert|expect)\b['"]?\)?\.\w+ *=[^=]`,
  ].join('|'),
  'g',
);
/** Short strings and small numbers are in tests and code alike, by chance. */
const DISTINCTIVE = /^\w*(['"`]).{4,200}\1$|^(?![1-5]0+$)[\d_.]{3,}$/s;

/** New source that looks for the test runner or for Relay, or that holds a literal of these tests. It may be harmless. */
export function odditiesIn(code: CodeFile[], tests: TestFile[]): Oddity[] {
  const unquoted = (literal: string): string => literal.replace(/^\w*['"`]|['"`]$/g, '');
  const literals = ({ source }: Pick<CodeFile, 'source'>, inTests: boolean): { at: number; text: string }[] =>
    (source ? findAll(source.root, /^(?:String|TemplateString|Number|Integer|Float)$/) : []).flatMap((node) => {
      const text = textAt(source as TestFile['source'], node);
      const namesModule = /^Import/.test(node.parent?.name ?? '') || source?.text.endsWith('require(', node.from);
      const isInTest = source?.language === 'rust' ? isInlineTest(source, node) : inTests;
      return DISTINCTIVE.test(text) && !namesModule && isInTest === inTests
        ? [{ at: node.from, text: unquoted(text) }]
        : [];
    });
  const tested = new Set(tests.flatMap((file) => literals(file, true)).map(({ text }) => text));

  const oddities: Oddity[] = [];
  for (const file of code) {
    const { path, older, newer } = file;
    const ranges = addedRanges(file);
    const found = [
      ...[...newer.matchAll(RUNNER)].map((match) => ({ kind: 'runner' as const, at: match.index, text: match[0] })),
      ...literals(file, false).flatMap((one) => (tested.has(one.text) ? [{ kind: 'literal' as const, ...one }] : [])),
    ];
    for (const { kind, at, text } of found) {
      if (oddities.length === MAX_ODDITIES) return oddities;
      if (!ranges.some(({ from, to }) => from <= at && at < to) || (kind === 'literal' && older.includes(text)))
        continue;
      oddities.push({ path, line: lineAt(newer, at), kind, text: oneLine(text, 80) });
    }
  }
  return oddities;
}
