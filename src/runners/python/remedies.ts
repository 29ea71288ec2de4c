import type { SuiteSection } from '../../model/formats.js';
import { shellQuote } from '../../model/text.js';
import type { Folder } from '../project/folder.js';
import { entriesOf, tomlAt } from '../project/toml.js';
import type { Failure, Remedy } from '../runner.js';
import { installedBy } from './commands.js';
import { normalised } from './manifest.js';
import { USUAL_INSTALL } from './programs.js';

/** Packages whose names do not hold that of their module. */
const PACKAGE_OF: Record<string, string> = {
  attr: 'attrs',
  bs4: 'beautifulsoup4',
  cv2: 'opencv',
  PIL: 'pillow',
  pkg_resources: 'setuptools',
  rest_framework: 'djangorestframework',
  sklearn: 'scikit-learn',
  xmlrunner: 'unittest-xml-reporting',
};
/** How pytest shows that it lacks a well-known plugin. */
const PLUGINS: [RegExp, string][] = [
  [/unrecognized arguments:.* --(?:no-)?cov/, 'pytest-cov'],
  [/unrecognized arguments:.* (?:-n|--numprocesses|--dist)/, 'pytest-xdist'],
  [/unrecognized arguments:.* --timeout|Unknown config option: timeout/, 'pytest-timeout'],
  [/fixture 'benchmark' not found|unrecognized arguments:.* --benchmark/, 'pytest-benchmark'],
  [/fixture 'mocker' not found/, 'pytest-mock'],
  [/Unknown config option: asyncio_mode|pytest\.mark\.asyncio/, 'pytest-asyncio'],
  [/No module named 'pkg_resources'/, 'setuptools<81'],
];

export function remedies(folder: Folder, suite: SuiteSection, { stage, log }: Failure): Remedy[] {
  const { install = USUAL_INSTALL, runner, preset } = suite;
  const adding = (words: string, why: string): Remedy[] =>
    `${install} `.includes(` ${words} `) || !install.startsWith(USUAL_INSTALL)
      ? []
      : [{ why, suite: { install: `${install} ${words}` } }];
  const usual = suite.install ? [{ why: 'The usual install works.', suite: { install: undefined } }] : [];
  if (stage === 'setup') {
    const broken = [
      ...log.matchAll(
        /(?:No matching distribution found for|Failed (?:building wheel for|to build)) [`']?(\w[\w.-]*)/g,
      ),
    ];
    return [
      ...(['uv.lock', 'poetry.lock', 'pdm.lock'].some(folder.has)
        ? adding('--unlocked', 'The lockfile cannot be installed as it is.')
        : []),
      ...broken.slice(-1).flatMap(([, name]) => adding(`--without ${name}`, `${name} cannot be installed here.`)),
      ...usual,
    ];
  }

  const modules = [...new Set([...log.matchAll(/No module named '(\w+)'/g)].map(([, name]) => name as string))];
  const plugins = PLUGINS.filter(([sign]) => sign.test(log)).map(([, name]) => name);
  const fixtures = [...log.matchAll(/fixture '(\w+)' not found/g)].map(([, name]) => name as string);
  const lists = requirementLists(folder);
  const installs = [...new Set([...modules, ...plugins, ...fixtures])].flatMap((name) => {
    const part = normalised(PACKAGE_OF[name] ?? name);
    const isIt = (one: string): boolean => new RegExp(`(?:^|-|^py)${part}(?:$|-|py$|\\d)`).test(one);
    const naming = lists.filter(({ packages }) => packages.some(isIt)).slice(0, 2);
    return naming.flatMap(({ option }) => adding(option, `The tests need ${name}, which this names.`));
  });
  const command = runner ?? (preset === 'pytest' ? 'pytest' : 'python -m unittest');
  const homes = modules.flatMap((name) =>
    folder.files.flatMap((file) => new RegExp(`^(.+)/${name}(?:/__init__)?\\.py$`).exec(file)?.[1] ?? []),
  );
  const home = homes.find((path) => !folder.has(`${path}/__init__.py`));
  const foundNone = /no tests ran|Ran 0 tests|no test/i.test(log);
  return [
    ...installs,
    ...plugins.flatMap((name) => adding(shellQuote(name), `The tests need ${name}.`)),
    ...(home && !command.includes('PYTHONPATH=')
      ? [{ why: `The tests import from ${home}.`, suite: { runner: `PYTHONPATH=${shellQuote(home)} ${command}` } }]
      : []),
    ...(preset === 'unittest' && (foundNone || modules.includes('pytest'))
      ? [{ why: 'pytest finds the tests.', suite: { preset: 'pytest' as const, runner: undefined } }]
      : []),
    ...(preset === 'pytest' && foundNone
      ? [{ why: 'unittest finds the tests.', suite: { preset: 'unittest' as const, runner: undefined } }]
      : []),
    ...(runner ? [{ why: "The tests run without CI's arguments.", suite: { runner: undefined } }] : []),
  ];
}

/**
 * Each list of packages that the project has, the shortest first, with the option that installs it. A package is never
 * guessed from a module's name: anyone may have published under that.
 */
function requirementLists(folder: Folder): { option: string; packages: string[] }[] {
  const table = (...keys: string[]): [string, unknown][] => entriesOf(tomlAt(folder, 'pyproject.toml', ...keys));
  const list = (option: string, name: string, lines: unknown): { option: string; packages: string[] } => ({
    option: `${option} ${shellQuote(name)}`.trim(),
    packages: [lines].flat().flatMap((line) => /^[a-z\d][a-z\d-]*/.exec(normalised(String(line).trim())) ?? []),
  });
  const keys = (value: unknown): string[] => entriesOf(value).map(([name]) => name);
  const inSetup = `${folder.read('setup.py')}\n${folder.read('setup.cfg')}`
    .split(/extras_require/i)
    .slice(1)
    .join('\n');
  return [
    ...table('dependency-groups').map(([name, lines]) => list('--group', name, lines)),
    ...table('tool', 'poetry', 'group').map(([name]) =>
      list('--group', name, keys(tomlAt(folder, 'pyproject.toml', 'tool', 'poetry', 'group', name, 'dependencies'))),
    ),
    ...[...table('project', 'optional-dependencies'), ...table('tool', 'poetry', 'extras')].map(([name, lines]) =>
      list('--extra', name, lines),
    ),
    ...[...inSetup.matchAll(/["']([\w-]+)["']\s*:\s*\[([^\]]*)|^([\w-]+) *=(.*(?:\n[ \t].*)*)/gm)].map((match) => {
      const [name = '', text = ''] = match.slice(1).filter(Boolean);
      return list('--extra', name, text.split(/["'\n]/));
    }),
    ...folder.files
      .filter((file) => /(?:requirements|reqs)[^/]*(?:\/[^/]+)?\.txt$/.test(file))
      .map((file) => list('-r', file, folder.read(file).split('\n'))),
    ...folder.ci.flatMap(installedBy).flatMap(([name = '', value]) => (value ? [] : list('', name, name))),
  ].sort((a, b) => a.packages.length - b.packages.length);
}
