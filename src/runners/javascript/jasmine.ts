import { tapReader } from '../reports/readers.js';
import { JAVASCRIPT, type JavascriptRunner, startedAs, WITH_BINS } from './runner.js';
import { TAP_WRITER } from './tap-writer.js';

const HOOK = '(hook of)';

/** Jasmine ships no reporter that a program could read. A failure of `beforeAll` or `afterAll` belongs to its suite. */
const REPORTER = `${TAP_WRITER}
const said = ({ failedExpectations = [] }) => failedExpectations.map((one) => [one.message, one.stack].join('\\n')).join('\\n');
const hooksOf = (name, result) => said(result) && add('${HOOK} ' + name, 'failed', said(result));
module.exports = class {
  specDone(spec) { add(spec.fullName, spec.status, said(spec)); }
  suiteDone(suite) { hooksOf(suite.fullName, suite); }
  jasmineDone(run) { hooksOf('the run', run); finish(); }
};`;

export const jasmine: JavascriptRunner = {
  ...JAVASCRIPT,
  usual: 'jasmine',
  starts: startedAs(/^jasmine(?:-ts)?$/),
  dropped: { flags: /^--(?:reporter|fail-fast|stop-on-failure|random)$/ },
  package: 'jasmine',
  test: (runner = 'jasmine') => `${WITH_BINS}cat >/tmp/relay-reporter.cjs <<'END'
${REPORTER}
END
${runner} --random=false --reporter=/tmp/relay-reporter.cjs`,
  report: 'tap',
  tests: ['**/spec/**', '**/*Spec.{js,cjs,mjs,ts}'],
  locked: ['**/jasmine.{json,js,cjs,mjs}'],
  readers: [tapReader({ toCase: (one) => (one.id.startsWith(HOOK) ? { ...one, standIn: 'hook' } : one) })],
};
