import { posix } from 'node:path';
import { shellQuote } from '../../model/text.js';
import type { Folder } from '../project/folder.js';
import { type Command, unquoted } from '../project/shell.js';
import { junitReader, plainCase } from '../reports/readers.js';
import { type Reader, stableName, type TestCase } from '../reports/report.js';
import type { TestRunner } from '../runner.js';
import { pytestSetting } from './manifest.js';
import { setupScript, testScript, USUAL_INSTALL } from './programs.js';

/** They come last, so they outrank `addopts`. */
const OPTIONS =
  '--maxfail=0 --continue-on-collection-errors --color=no -o cache_dir=/tmp/pytest-cache --junitxml="$RELAY_REPORT"';

const readCases = junitReader({
  toCase(element): TestCase {
    const { name, classname, suite } = element;
    const group = classname === '' || classname === 'test' ? suite : classname === name ? '' : stableName(classname);
    const one = plainCase(element, group);
    // A test that ends the session is left without a name or a result.
    if (name === '') return { ...one, status: 'failed', standIn: 'error', detail: 'The session ended within a test.' };
    if (one.detail?.startsWith('collection failure')) return { ...one, standIn: 'load' };
    return classname === 'pytest' && name === 'internal' ? { ...one, standIn: 'error' } : one;
  },
});

/** A test that fails, and whose teardown fails too, is reported twice. Once it is mended there would be one too few. */
const read: Reader = async (...args) => {
  const report = await readCases(...args);
  const isRepeat = ({ id, detail }: TestCase, before?: TestCase): boolean =>
    before?.id === id && before.status === 'failed' && /^failed on teardown/.test(detail ?? '');
  return { ...report, cases: report.cases.filter((one, index, all) => !isRepeat(one, all[index - 1])) };
};

export const pytest: TestRunner = {
  extends: 'python',
  setup: (install = USUAL_INSTALL) => setupScript(install, { withPytest: true }),
  test: (runner = 'pytest') => testScript('pytest', 'run_pytest.py', 'python -m pytest', `${runner} ${OPTIONS}`),
  report: 'junit',
  readers: [read],
};

/** Options that decide what is collected, and how. Most others are for a plugin or a report that only CI has. */
const KEPT_FLAG = /^--(?:doctest-(?:modules|plus|rst|ignore-import-errors)|benchmark-(?:disable|skip))$/;
const KEPT_VALUED = /^(?:-[cpo]|--(?:doctest-glob|ignore(?:-glob)?|deselect|import-mode|ds|dc|asyncio-mode|rootdir))$/;
const FILTER = /^-[mk]$/;
const OTHER_VALUED = /^(?:-[nrW]|--(?:cov(?:-config|-report)?|junit-?xml|basetemp|confcutdir|tb|durations|timeout))$/;

/** The one command that runs what all of these do. Their words are pytest's arguments. */
export function pytestCommand(folder: Folder, commands: Command[], testFiles: string[]): string[] {
  const parsed = commands.map(({ words }) => parse(folder, words));
  const { options = [], filters = [] } = parsed[0] ?? {};
  const hasDoctests = options.some((option) => option.startsWith('--doctest'));
  const isIn = (paths: string[], file: string): boolean =>
    paths.some((path) => path === '.' || `${file}/`.startsWith(`${path}/`));
  const named = parsed.some(({ paths }) => paths.length === 0) ? [] : parsed.flatMap(({ paths }) => paths);
  const roots = pytestSetting(folder, 'testpaths').map((path) => posix.join(path, '.'));
  const usual = folder.files.filter(
    (file) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(file) && (roots.length === 0 || isIn(roots, file)),
  );
  const isRenamed = pytestSetting(folder, 'python_files').length > 0;
  // Paths that say nothing new are left out, so that the command still holds when the tests move.
  const isImplied =
    !hasDoctests &&
    usual.every((file) => isIn(named, file)) &&
    named.every((path) => usual.some((file) => isIn([path], file)));
  const paths =
    named.length === 0 && usual.length === 0 && !isRenamed && !hasDoctests ? testFiles : isImplied ? [] : named;
  const isShared = parsed.every((one) => String(one.filters) === String(filters));
  return ['pytest', ...[...options, ...(isShared ? filters : []), ...new Set(paths)].map(asWord)];
}

function asWord(text: string): string {
  return /^[\w=./-]+$/.test(text) ? text : shellQuote(text);
}

function parse(folder: Folder, words: string[]): Record<'options' | 'filters' | 'paths', string[]> {
  const [options, filters, paths]: [string[], string[], string[]] = [[], [], []];
  const rest = words.map(unquoted);
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const name = word.replace(/=.*/s, '');
    const hasValue = [KEPT_VALUED, FILTER, OTHER_VALUED].some((one) => one.test(word)) && !rest[0]?.startsWith('-');
    const whole = [word, ...rest.splice(0, Number(hasValue))];
    if (/[${]/.test(whole.join())) continue;
    if (FILTER.test(name)) filters.push(...whole);
    else if (KEPT_FLAG.test(name) || KEPT_VALUED.test(name)) options.push(...whole);
    else if (!word.startsWith('-')) paths.push(...ownPath(folder, word));
  }
  return { options, filters, paths };
}

/** tox names an installed package's folder, whose source may lie in src/. */
function ownPath({ files }: Folder, word: string): string[] {
  const exists = (path: string): boolean => path === '.' || files.some((file) => `${file}/`.startsWith(`${path}/`));
  const path = posix.join(word, '.');
  return [path, `src/${path}`].filter(exists).slice(0, 1);
}
