import { tapReader } from '../reports/readers.js';
import type { TestCase } from '../reports/report.js';
import { JAVASCRIPT, type JavascriptRunner, startedAs, WITH_BINS } from './runner.js';

const FILE_FAILURE = /^No tests found in | exited (?:with a non-zero exit code|due to)/;
/** An error outside any test is named by the first line of its stack, or by its message. */
const CRASH = /^(?:\w*Error\b.*:|uncaught-exception|unhandled-rejection|file:\/\/|Uncaught |Unhandled )/;

const readResults = tapReader({
  toCase(result): TestCase {
    // A title is led by its file only where there are several, less what they share. A new file would rename them all.
    const one = { ...result, id: result.id.split(' › ').at(-1) as string, file: undefined };
    if (one.status !== 'failed') return one;
    if (FILE_FAILURE.test(one.id)) return { ...one, standIn: 'load' };
    if (/^before(?:Each)? hook(?: for |$)/.test(one.id)) return { ...one, standIn: 'hook', isSetUp: true };
    if (/^after(?:Each)?(?:\.always)? hook(?: for |$)/.test(one.id)) return { ...one, standIn: 'hook' };
    return CRASH.test(one.id) ? { ...one, standIn: 'error' } : one;
  },
});

/** AVA's plan leaves out the results that stand for crashes, and counts tests that a crash kept from running. */
function withCrashesPlanned(text: string): string {
  const results = text.match(/^(?:not )?ok \d+/gm)?.length;
  return /^# fail [1-9]/m.test(text) && /^not ok /m.test(text) ? text.replace(/^1\.\.\d+$/m, `1..${results}`) : text;
}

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
  readers: [(text, ...rest) => readResults(withCrashesPlanned(text), ...rest)],
};
