import { tapReader } from '../reports/readers.js';
import type { TestCase } from '../reports/report.js';
import { JAVASCRIPT, type JavascriptRunner, startedAs, WITH_BINS } from './runner.js';

/** tape names these results after what went wrong. */
export function isTapeMishap({ detail = '' }: TestCase): boolean {
  return /^ *operator: (?:error|fail)$/m.test(detail);
}

export const tape: JavascriptRunner = {
  ...JAVASCRIPT,
  usual: "tape 'test/**/*.js'",
  starts: startedAs(/^(?:tape|tape-es|babel-tape-runner|blue-tape|ts-tape)$/),
  package: 'tape',
  test: (runner = tape.usual) => WITH_BINS + runner,
  report: 'tap',
  tests: ['**/{test,tests}.{js,cjs,mjs}'],
  readers: [
    tapReader({
      // Its results are assertions. The test's own name is in a comment above them.
      groupsByComment: () => true,
      toCase: (one) => (isTapeMishap(one) ? { ...one, standIn: 'error' } : one),
    }),
  ],
};
