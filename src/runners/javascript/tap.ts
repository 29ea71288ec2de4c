import { tapReader } from '../reports/readers.js';
import { JAVASCRIPT, type JavascriptRunner, startedAs, WITH_BINS } from './runner.js';

/** node-tap. */
export const tap: JavascriptRunner = {
  ...JAVASCRIPT,
  usual: 'tap',
  starts: (command) => startedAs(/^tap$/)(command) && !/^(?:report|build|plugin)$/.test(command.words[1] ?? ''),
  dropped: {
    flags: /^(?:-b|-R\w+|--(?:bail|watch|100|cov|coverage|check-coverage|show-full-coverage|snapshot))$/,
    valued: /^(?:-R|--(?:reporter|coverage-report|branches|functions|lines|statements))$/,
  },
  package: 'tap',
  settings: /^\.taprc$/,
  // It fails a run whose coverage is short, with no test to show for it. Version 18 renamed the options.
  test: (runner = 'tap') => `${WITH_BINS}case $(tap --version) in
[0-9].* | 1[0-7].*) set -- --no-coverage --no-check-coverage ;;
*) set -- --disable-coverage --allow-empty-coverage ;;
esac
${runner} --reporter=tap --no-bail "$@"`,
  report: 'tap',
  tests: ['**/tap-snapshots/**', '**/{test,tests}.{js,cjs,mjs,ts}'],
  readers: [
    tapReader({
      // An error that is thrown becomes a result, named by its message.
      toCase: (one) => (/^ *tapCaught: /m.test(one.detail ?? '') ? { ...one, standIn: 'error' } : one),
    }),
  ],
};
