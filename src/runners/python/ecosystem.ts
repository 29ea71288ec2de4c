import { tomlAt } from '../project/toml.js';
import { pinnedVersions, versionIn } from '../project/versions.js';
import type { Ecosystem, Wanted } from '../runner.js';
import { detect, fallback, MANIFEST } from './detect.js';
import { pytest } from './pytest.js';
import { remedies } from './remedies.js';
import { unittest } from './unittest.js';

/** What tests commonly import, and no project would name a module of its own after. */
const WELL_KNOWN =
  /^(?:pytest\w*|hypothesis|mock|freezegun|responses|requests|httpx|numpy|pandas|scipy|yaml|django|flask|pydantic|sqlalchemy|pytz|dateutil|six|typing_extensions|pkg_resources|setuptools)$/;

/**
 * An import does not show whose module it asks for. But a project that keeps all its code in packages adds modules
 * within them, so there a new name at the top is another's.
 */
function isThirdParty(name: string, files: string[]): boolean {
  if (files.some((file) => `/${file}`.includes(`/${name}/`) || `/${file}`.includes(`/${name}.`))) return false;
  const tops = files
    .map((file) => file.replace(/^src\//, ''))
    .filter((file) => !/^(?:tests?\b|test_|docs\/)/.test(file));
  const hasLooseModules = tops.some((file) => /^(?!setup|conftest|noxfile|manage|run_?tests)\w+\.py$/.test(file));
  return WELL_KNOWN.test(name) || (!hasLooseModules && tops.some((file) => /^\w+\/__init__\.py$/.test(file)));
}

export const pythonEcosystem: Ecosystem = {
  runners: { pytest, unittest },
  manifest: MANIFEST,
  detect,
  fallback,
  remedies,
  causes: [
    {
      kind: 'toolchain',
      pattern: /The project requires Python .*, and the sandbox has [\d.]+/,
      say: ([sentence]) => sentence,
    },
    {
      kind: 'toolchain',
      pattern: /Package '([\w.-]+)' requires a different Python: (\S+) not in '([^']+)'/,
      say: ([, name, found, wanted]) => `The package ${name} requires Python ${wanted}, and the sandbox has ${found}.`,
    },
    {
      kind: 'program',
      pattern: /No module named ensurepip|ensurepip is (?:not available|disabled)/,
      say: () => "The sandbox's Python lacks ensurepip, which Debian and Ubuntu keep in python3-venv.",
    },
    {
      kind: 'program',
      pattern: /fatal error: Python\.h: No such file/,
      say: () => "The sandbox lacks Python's C headers, which Debian and Ubuntu keep in python3-dev.",
    },
    {
      kind: 'package',
      pattern: /No module named '(\w+)'/,
      say: ([, name = ''], files) => (isThirdParty(name, files) ? `The module ${name} is not installed.` : undefined),
    },
    {
      kind: 'package',
      pattern: /error: unrecognized arguments: (--?[\w-]+).*\n +inifile:/,
      say: ([, option], files) =>
        /^(?:-n|--(?:cov|timeout|dist|benchmark))/.test(option ?? '') ||
        !files.some((file) => file.endsWith('conftest.py'))
          ? `No plugin of pytest's that is installed knows ${option}.`
          : undefined,
    },
  ],
  toolchain: {
    name: 'Python',
    probe: '.venv/bin/python --version 2>/dev/null || (cd / && python3 --version)',
    wanted(folder): Wanted[] {
      const required =
        tomlAt(folder, 'pyproject.toml', 'project', 'requires-python') ??
        tomlAt(folder, 'pyproject.toml', 'tool', 'poetry', 'dependencies', 'python');
      const lowest = (text: unknown): string | undefined =>
        versionIn(String(text).replace(/(?:<=?|!=)\s*[\d.*]+/g, ''));
      return [
        { version: lowest(required), source: 'pyproject.toml' },
        ...['setup.cfg', 'setup.py'].map((source) => ({
          version: lowest(/python_requires\s*=(.*)/.exec(folder.read(source))?.[1]),
          source,
        })),
        ...pinnedVersions(folder, ['.python-version'], 'python'),
      ];
    },
  },
};
