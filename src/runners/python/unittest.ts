import type { Folder } from '../project/folder.js';
import { type Command, unquoted, withoutOptions } from '../project/shell.js';
import { junitReader, plainCase } from '../reports/readers.js';
import type { TestCase } from '../reports/report.js';
import type { TestRunner } from '../runner.js';
import { setupScript, testScript, USUAL_INSTALL } from './programs.js';

const USUAL = 'python -m unittest';

/** The standard library's runner, and all that is built on it, as Django's is. The report is run_unittest.py's. */
export const unittest: TestRunner = {
  extends: 'python',
  setup: (install = USUAL_INSTALL) => setupScript(install, { withPytest: false }),
  test: (runner = USUAL) =>
    testScript(
      'python',
      'run_unittest.py',
      /\bpython .*/.exec(runner)?.[0] ?? USUAL,
      runner.replace(/(^| )python3 /, '$1python '),
    ),
  report: 'junit',
  tests: ['**/test.py'],
  locked: ['**/{runtests,run_tests}.py'],
  readers: [
    junitReader({
      toCase(element): TestCase {
        const one = plainCase(element);
        if (one.status !== 'failed') return one;
        if (element.classname === 'unittest.loader._FailedTest') return { ...one, standIn: 'load' };
        if (/^setUp(?:Class|Module)$/.test(element.name)) return { ...one, standIn: 'hook', isSetUp: true };
        return /^tearDown(?:Class|Module)$/.test(element.name) ? { ...one, standIn: 'hook' } : one;
      },
    }),
  ],
};

/** The command, if these arguments of Python's start unittest or a script that is built on it. */
export function unittestCommand(folder: Folder, { words }: Command): string[] | undefined {
  const [first = '', second] = words.map(unquoted);
  const isScript = folder.has(first) && /\bunittest\b|\bdjango\b/.test(folder.read(first));
  const starts =
    (first === '-m' && (second === 'unittest' || (second === 'django' && words[2] === 'test'))) ||
    (isScript && (/(^|\/)manage\.py$/.test(first) ? second === 'test' : /(^|\/)(run_?)?tests?\.py$/.test(first)));
  if (!starts) return undefined;
  const kept = withoutOptions(
    words,
    /^(?:-[fcq]|-v\d?|--(?:failfast|catch|verbose|quiet|shuffle))$/,
    /^--(?:testrunner|verbosity)$/,
  );
  // Django's -v and --shuffle may take a number.
  const isStray = (word: string, index: number): boolean => /^\d+$/.test(word) && kept[index - 1] !== '--parallel';
  const command = kept.filter((word, index) => !/[${]/.test(word) && !isStray(word, index));
  return ['python', ...(command.join(' ') === '-m unittest discover' ? command.slice(0, 2) : command)];
}
