import { junitReader, plainCase } from '../reports/readers.js';
import type { TestCase } from '../reports/report.js';
import { JAVASCRIPT, type JavascriptRunner, startedAs, WITH_BINS } from './runner.js';

export const mocha: JavascriptRunner = {
  ...JAVASCRIPT,
  usual: 'mocha',
  starts: startedAs(/^(?:_?mocha|ts-mocha)$/),
  dropped: { flags: /^(?:-[bw]|--(?:bail|watch))$/, valued: /^(?:-[RO]|--reporter(?:-options?)?)$/ },
  package: 'mocha',
  settings: /^\.mocharc/,
  // Every version has this reporter, and this spelling of the option.
  test: (runner = 'mocha') => `${WITH_BINS}${runner} --reporter xunit --reporter-options output="$RELAY_REPORT"`,
  report: 'junit',
  readers: [
    junitReader({
      toCase(element): TestCase {
        const one = plainCase({ ...element, suite: '' });
        if (one.status !== 'failed') return one;
        if (/^"before (?:all|each)" hook/.test(element.name)) return { ...one, standIn: 'hook', isSetUp: true };
        if (/^"after (?:all|each)" hook/.test(element.name)) return { ...one, standIn: 'hook' };
        return element.name === 'Uncaught error outside test suite' ? { ...one, standIn: 'error' } : one;
      },
    }),
  ],
};
