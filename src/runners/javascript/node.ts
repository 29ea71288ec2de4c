import { programOf } from '../project/shell.js';
import type { JunitQuirks } from '../reports/junit.js';
import { junitReader, plainCase } from '../reports/readers.js';
import { scriptNamed, stableName, type TestCase } from '../reports/report.js';
import { JAVASCRIPT, type JavascriptRunner, WITH_BINS } from './runner.js';

const REPORTERS =
  '--test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination="$RELAY_REPORT"';
const TOTAL = /^ (?:fail|cancelled) (\d+) $/;

export const nodeTestQuirks: JunitQuirks = {
  // It escapes a quotation mark twice.
  unescape: (name) => name.replaceAll('&quot;', '"'),
  toCase(element): TestCase {
    const { name, classname, suite, skipped } = element;
    // It gives every case the class "test", and nests suites instead. A file with no test is a case of its own.
    const group = classname === '' || classname === 'test' ? suite : classname === name ? '' : stableName(classname);
    const file = group ? undefined : scriptNamed(name, classname === name);
    // A `todo` test that throws is both skipped and failed, and the run exits 0.
    const one = plainCase(skipped?.type === 'todo' ? { ...element, failure: undefined } : element, group);
    return { ...one, ...(file && { file }) };
  },
  // A test that has subtests gets no element of its own. Its failure shows only in the closing comments.
  more: (comments, failed) =>
    comments.reduce((sum, comment) => sum + Number(TOTAL.exec(comment)?.[1] ?? 0), 0) > failed
      ? [{ id: '(a test whose subtests all passed)', status: 'failed', standIn: 'error' }]
      : [],
};

/** Node's own test runner. */
export const node: JavascriptRunner = {
  ...JAVASCRIPT,
  usual: 'node --test',
  starts: (command) => /^(?:node|tsx)$/.test(programOf(command)) && command.words.includes('--test'),
  dropped: {
    flags: /^--(?:watch|experimental-test-coverage|test-coverage-(?:lines|branches|functions))$/,
    valued: /^--test-(?:reporter(?:-destination)?|coverage-(?:include|exclude))$/,
  },
  package: 'node:test',
  // Node takes no option after the first file.
  test: (runner = 'node --test') => WITH_BINS + runner.replace(/ --test(?= |$)/, (word) => `${word} ${REPORTERS}`),
  report: 'junit',
  tests: ['**/{*-test,*_test,test-*,test}.{js,cjs,mjs,ts,cts,mts}'],
  readers: [junitReader(nodeTestQuirks)],
};
