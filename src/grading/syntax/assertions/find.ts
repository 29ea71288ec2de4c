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
 * Where a function's assertions are not sure to be reached, as in a callback, the test is also reduced to one that is, on
 * constants. A test with none of its own takes its file's, or else the standard library's, which a helper may rely on.
 */
function spoilersOf(source: Source, body: SyntaxNode): Spoiler[] {
  const syntax = SYNTAX[source.language];
  const written = syntax.spoilers(source, body).slice(-MAX_SPOILERS);
  const own = written.map((one) => ({ ...one, certain: one.certain && isAlwaysReached(source, body, one.node) }));
  // A file that declares no test may be a helper of all the others.
  if (!body.parent) return own.filter(({ certain }) => certain);
  const reached = new Set(own.filter(({ certain }) => certain).map(({ kind }) => kind));
  const isModel = ({ constant, kind }: Spoiler): boolean => constant !== undefined && !reached.has(kind);
  const models = [...new Map(written.filter(isModel).map((one) => [one.kind, one])).values()];
  const reduced = (model: Spoiler | undefined): Spoiler => ({
    node: body,
    kind: `${model?.kind} on constants`,
    edits: [syntax.reducedTo(source, body, model?.constant)],
    byValue: false,
    certain: model?.certain ?? true,
    isolated: true,
  });
  if (models.length > 0 || reached.size > 0) return [...own, ...models.map(reduced)];
  return [...own, reduced(syntax.spoilers(source, source.root).findLast(isModel))];
}
