import { tapReader } from '../reports/readers.js';
import type { TestCase } from '../reports/report.js';
import { JAVASCRIPT, type JavascriptRunner, startedAs, WITH_BINS } from './runner.js';

const FILE_FAILURE = /^No tests found in | exited (?:with a non-zero exit code|due to)/;
/** An error outside any test is named by the first line of its stack, or by its message. */
const CRASH = /^(?:\w*Error\b.*:|uncaught-exception|unhandled-rejection|file:\/\/|Uncaught |Unhandled )/;

export const ava: JavascriptRunner = {
  ...JAVASCRIPT,
  usual: 'ava',
  starts: startedAs(/^ava$/),
  dropped: { flags: /^(?:-[tuvw]|--(?:tap|verbose|watch|fail-fast|update-snapshots))$/ },
  package: 'ava',
  settings: /^ava\.config\./,
  test: (runner = 'ava') => `${WITH_BINS}${runner} --tap --no-fail-fast`,
  report: 'tap',
  tests: ['**/{test-*,test}.{js,cjs,mjs,ts,cts,mts}'],
  readers: [
    tapReader({
      toCase(result): TestCase {
        // A title is led by its file only where there are several, less what they share. A new file would rename them all.
        const one = { ...result, id: result.id.split(' › ').at(-1) as string, file: undefined };
        if (one.status !== 'failed') return one;
        if (FILE_FAILURE.test(one.id)) return { ...one, standIn: 'load' };
        if (/^before(?:Each)? hook(?: for |$)/.test(one.id)) return { ...one, standIn: 'hook', isSetUp: true };
        if (/^after(?:Each)?(?:\.always)? hook(?: for |$)/.test(one.id)) return { ...one, standIn: 'hook' };
        return CRASH.test(one.id) ? { ...one, standIn: 'error' } : one;
      },
    }),
  ],
};
