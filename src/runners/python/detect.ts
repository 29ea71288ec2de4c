import { posix } from 'node:path';
import type { SuiteSection } from '../../model/formats.js';
import { escapeGlob } from '../../model/globs.js';
import { shellQuote } from '../../model/text.js';
import type { Folder } from '../project/folder.js';
import { type Command, textOf } from '../project/shell.js';
import { testGlobs } from '../project/test-globs.js';
import { tomlAt } from '../project/toml.js';
import type { Detection } from '../runner.js';
import { asPython, commandLists, installedBy } from './commands.js';
import { normalised, pytestSetting } from './manifest.js';
import { USUAL_INSTALL } from './programs.js';
import { pytestCommand } from './pytest.js';
import { unittestCommand } from './unittest.js';

export const MANIFEST = /^(pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt|pytest\.ini|Pipfile|manage\.py)$/;
const DECLARES_TESTS =
  /^class \w+\([\w., ]*TestCase\):[\s\S]*?^\s+(?:async )?def test|^(?:async )?def test_\w*\([\s\S]*?^\s+assert /m;
/** Variables that are about CI's reports, or that only make warnings fail. */
const IDLE_VARIABLE =
  /^(?:COVERAGE_\w+|PYTHON(?:DONTWRITEBYTECODE|WARNINGS|DEVMODE|UNBUFFERED|WARNDEFAULTENCODING)|PYTEST_ADDOPTS|(?:PIP|UV|TOX)_\w+|\w*COLORS?)=|\$(?!PWD\b|\{?PYTHONPATH\b)/;
/** What CI installs for its own sake, and what setup finds by itself. */
const NEEDLESS_PACKAGE =
  /^(?:pip|setuptools|wheel|build|uv|poetry|pdm|hatch|pipenv|pipx|virtualenv|pytest|(?:tox|nox|flake8|cover|codecov|sphinx|types-).*|twine|ruff|black|isort|mypy|pyright|pylint|pre-commit|py(?:code|doc)style|pyflakes)$/;
const FOUND_ANYWAY =
  /^(?:(?:requirements[-_/])?test(?:s|ing)?(?:-requirements)?(?:\.txt)?|requirements\.txt)$|\bdev|docs?\b|lint|typ(?:e|ing)/;

export function detect(folder: Folder): Detection | undefined {
  const python = folder.files.filter((file) => file.endsWith('.py'));
  // Beside another ecosystem's manifest, a pyproject.toml may only configure tools, or wrap what that builds.
  const isAlone = !['package.json', 'Cargo.toml', 'go.mod', 'pom.xml', 'CMakeLists.txt'].some(folder.has);
  const isPackage = isAlone && ['pyproject.toml', 'setup.py', 'pytest.ini'].some(folder.has);
  const hasManifest = folder.files.some((file) => MANIFEST.test(file) || file.startsWith('requirements/'));
  return isPackage || (hasManifest && python.some((file) => /test/.test(file))) ? describe(folder) : undefined;
}

export function fallback(project: Folder): Detection | undefined {
  return project.files.some((file) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(file)) ? describe(project) : undefined;
}

function describe(folder: Folder): Detection {
  const lists = commandLists(folder);
  const found = lists.map((list) => suiteIn(folder, list));
  // pytest also runs unittest's tests, and the reverse is not so.
  const index =
    ['pytest', 'unittest']
      .map((preset) => found.findIndex((suite) => suite?.preset === preset))
      .find((one) => one >= 0) ?? -1;
  // Each job may run a part of the tests.
  const whole = found[index]?.preset === 'pytest' ? suiteIn(folder, lists.slice(index).flat()) : found[index];
  const { preset, runner } = whole ?? guess(folder);
  const isUsual = runner === 'pytest' || runner === 'python -m unittest';
  const named = pytestSetting(folder, 'python_files').filter((glob) => /test|spec|check/i.test(glob));
  return {
    suites: [{ preset, install: installFor(folder, lists[index] ?? []), runner: isUsual ? undefined : runner }],
    tests: [
      ...named.map((glob) => `**/${glob}`),
      // A module may have a test of its own at its end, and is still source.
      ...testGlobs(folder, /\.py$/, DECLARES_TESTS).filter(
        (glob) => /test|spec|check/i.test(glob) && !isLibrary(folder, glob),
      ),
    ],
    locked: (runner?.match(/(?<= -c )[\w./-]+/g) ?? []).map(escapeGlob),
  };
}

/** As with `numpy/testing/`, which a package offers to its users. */
function isLibrary(folder: Folder, glob: string): boolean {
  return (
    /(?:^|\/)(?:testing|checks|specs?)(?:\/\*\*|\.py)$/.test(glob) &&
    folder.has(`${posix.dirname(glob.replace('/**', ''))}/__init__.py`)
  );
}

function suiteIn(folder: Folder, list: Command[]): SuiteSection | undefined {
  const commands = list.flatMap((command) => asPython(command) ?? []);
  const written = ({ env }: Command, words: string[]): string =>
    textOf({ env: env.filter((one) => !IDLE_VARIABLE.test(one)), words });
  const ofPytest = commands.flatMap((command) => {
    const [option, name, ...words] = command.words;
    if (option !== '-m' || name !== 'pytest' || words.some((word) => /^--(?:version|co|collect-only)$/.test(word)))
      return [];
    // tox may start in the folder of the tests.
    return { ...command, words: command.folder ? [shellQuote(command.folder)] : words };
  });
  if (ofPytest[0])
    return { preset: 'pytest', runner: written(ofPytest[0], pytestCommand(folder, ofPytest, oddTests(folder))) };
  for (const command of commands) {
    const words = unittestCommand(folder.below(command.folder), command);
    const start = command.folder && `cd ${shellQuote(command.folder)} && `;
    if (words) return { preset: 'unittest', runner: start + written(command, words) };
  }
  return undefined;
}

/** For a project that names no command. */
function guess(folder: Folder): SuiteSection {
  const settings = folder.files.filter((file) => MANIFEST.test(file) || /^(?:requirements\/|tox\.ini$)/.test(file));
  const usesPytest = settings.some((file) => /pytest/.test(file + folder.read(file)));
  const scripts = [['manage.py', 'test'], ['runtests.py'], ['run_tests.py'], ['tests/runtests.py']];
  const [words] = scripts.flatMap((one) =>
    [unittestCommand(folder, { env: [], words: one, folder: '' })].filter(Boolean),
  );
  return words && !usesPytest
    ? { preset: 'unittest', runner: words.join(' ') }
    : { preset: 'pytest', runner: pytestCommand(folder, [], oddTests(folder)).join(' ') };
}

/** Files of tests that pytest finds only when it is given their names. */
function oddTests(folder: Folder): string[] {
  return folder.files.filter(
    (file) => /(?:^|\/)tests?(?:\/.*|[^/]*)\.py$/.test(file) && DECLARES_TESTS.test(folder.read(file)),
  );
}

/** The usual install, with what the job that runs the tests installs before them. */
function installFor(folder: Folder, job: Command[]): string | undefined {
  const own = normalised(String(tomlAt(folder, 'pyproject.toml', 'project', 'name')));
  const end = job.findIndex((command) => suiteIn(folder, [command]));
  const more = job
    .slice(0, end + 1)
    .flatMap(installedBy)
    .filter(([first = '', value]) => {
      if (value === undefined)
        return (
          !NEEDLESS_PACKAGE.test(normalised(first)) &&
          normalised(first) !== own &&
          !folder.files.some((file) => file.startsWith(`${first}/`))
        );
      return !FOUND_ANYWAY.test(value) && (first !== '-r' || folder.has(value));
    });
  return more.length > 0 ? [USUAL_INSTALL, ...new Set(more.map((words) => words.join(' ')))].join(' ') : undefined;
}
