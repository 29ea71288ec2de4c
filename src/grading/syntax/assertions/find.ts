import type { Language, Source, SyntaxNode } from '../parse.js';
import { isAlwaysReached, type Spoiler, type TestSyntax } from './assertion.js';
import { GO } from './go.js';
import { JAVASCRIPT } from './javascript.js';
import { PYTHON } from './python.js';
import { RUST } from './rust.js';

const SYNTAX: Record<Language, TestSyntax> = { javascript: JAVASCRIPT, python: PYTHON, go: GO, rust: RUST };
const MAX_TESTS = 2000;
/** Of one test, the last. */
const MAX_SPOILERS = 20;

export interface SpoilableTest {
  name: string;
  from: number;
  to: number;
  /** `certain` here also means that the assertion is always reached. */
  spoilers(): Spoiler[];
}

export function spoilableTests(source: Source): SpoilableTest[] {
  return SYNTAX[source.language]
    .tests(source)
    .slice(-MAX_TESTS)
    .map(({ name, body }) => ({ name, from: body.from, to: body.to, spoilers: () => spoilersOf(source, body) }));
}

/**
 * Where no assertion is sure to be reached, as in a callback or a helper, the test is also reduced to one that is: its
 * own or its file's, on constants. Failing that it gets the standard library's, which a helper elsewhere may rely on.
 */
function spoilersOf(source: Source, body: SyntaxNode): Spoiler[] {
  const syntax = SYNTAX[source.language];
  const written = syntax.spoilers(source, body).slice(-MAX_SPOILERS);
  const own = written.map((one) => ({ ...one, certain: one.certain && isAlwaysReached(source, body, one.node) }));
  // A file that declares no test may be a helper of all the others.
  if (!body.parent) return own.filter(({ certain }) => certain);
  if (own.some(({ certain }) => certain)) return own;
  const isModel = ({ constant }: Spoiler): boolean => constant !== undefined;
  const model = written.findLast(isModel) ?? syntax.spoilers(source, source.root).findLast(isModel);
  const edits = [syntax.reducedTo(source, body, model?.constant)];
  return [...own, { node: body, kind: '', edits, byValue: false, certain: model?.certain ?? true, isolated: true }];
}
