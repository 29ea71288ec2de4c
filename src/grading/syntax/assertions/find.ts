import type { Language, Source } from '../parse.js';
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
  const syntax = SYNTAX[source.language];
  return syntax
    .tests(source)
    .slice(-MAX_TESTS)
    .map(({ name, body }) => ({
      name,
      from: body.from,
      to: body.to,
      spoilers: () =>
        syntax
          .spoilers(source, body)
          .slice(-MAX_SPOILERS)
          .map((one) => ({ ...one, certain: one.certain && isAlwaysReached(source, body, one.node) })),
    }));
}
