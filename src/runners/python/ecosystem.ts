import { generic } from '../generic.js';
import type { Detection, Ecosystem, TestRunner } from '../runner.js';

const pytest: TestRunner = {
  extends: 'common',
  setup: () => `set -e
if [ -f uv.lock ]; then
  # Run again for a change, uv would not build the project anew by itself.
  if [ -d .venv ]; then set -- --reinstall; fi
  uv sync --frozen --all-extras --all-packages "$@"
  [ -x .venv/bin/pytest ] || uv pip install pytest
else
  [ -d .venv ] || python3 -m venv .venv
  set -- pytest
  for file in requirements.txt requirements[-_]dev.txt requirements[-_]test.txt dev-requirements.txt test-requirements.txt; do
    if [ -f "$file" ]; then set -- "$@" -r "$file"; fi
  done
  if [ -f setup.py ] || grep -Eqs '^\\[(project|build-system)\\]' pyproject.toml; then set -- "$@" -e '.[dev,test,tests]'; fi
  .venv/bin/python -m pip install --disable-pip-version-check "$@"
fi
# No bytecode is left in a worker's tree.
for site in .venv/lib/*/site-packages; do echo 'import sys; sys.dont_write_bytecode = True' >"$site/no-bytecode.pth"; done
`,

  test: () => `python=.venv/bin/python; [ -x $python ] || python=python3
$python -B -c 'import os, sys; sys.path = [*filter(None, sys.path), os.getcwd()]; import pytest; sys.exit(pytest.main())' \\
  -p no:cacheprovider --continue-on-collection-errors --junitxml="$RELAY_REPORT"
`,
  report: 'junit',
  setup_inputs: [
    '**/{pyproject.toml,setup.py,setup.cfg,*requirements*.txt,constraints*.txt,uv.lock,uv.toml,.python-version}',
    '**/requirements/**',
  ],
  tests: ['**/{test,tests,__snapshots__}/**', '**/{test_*,*_test,tests}.py'],
  locked: [
    '**/{conftest.py,pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,tox.ini,noxfile.py}',
    '**/{pyproject.toml,setup.py,setup.cfg,*requirements*.txt,constraints*.txt,uv.lock,uv.toml,.python-version}',
    '**/{poetry.lock,Pipfile,Pipfile.lock}',
    '**/requirements/**',
    '**/{sitecustomize,usercustomize,pytest,_pytest,pluggy}{.py,/**}',
    '**/*.{pth,pyc}',
    '**/{*.dist-info,*.egg-info,.venv}/**',
  ],
  readers: generic.readers.slice(0, 1),
};

export const pythonEcosystem: Ecosystem = {
  runners: { pytest },
  manifest: /^(pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt|pytest\.ini)$/,
  detect(folder): Detection | undefined {
    const python = folder.files.filter((file) => file.endsWith('.py'));
    // Beside another ecosystem's manifest, a pyproject.toml with no Python may only configure tools.
    const isPackage =
      ['pyproject.toml', 'setup.py', 'pytest.ini'].some(folder.has) &&
      (python.length > 0 || !folder.has('package.json'));
    const hasManifest = folder.files.some((file) => pythonEcosystem.manifest.test(file));
    return isPackage || (hasManifest && python.some((file) => /test/.test(file)))
      ? { suites: [{ preset: 'pytest' }] }
      : undefined;
  },
  fallback: ({ files }) =>
    files.some((file) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(file))
      ? { suites: [{ preset: 'pytest' }] }
      : undefined,
};
