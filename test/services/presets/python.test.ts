import { execa } from 'execa';
import { expect, test } from 'vitest';
import { Owner } from '../../support/owner.js';
import { makeRepo } from '../../support/repo.js';
import { exported } from '../support/environment.js';
import { registrySettings } from '../support/registries.js';
import { serveFolder } from './package-index.js';
import { describeTrial, fails, locked, type Trial, write } from './trial.js';

const SOURCE = 'src/shop/__init__.py';
const index = async () => `${await serveFolder(exported('RELAY_TEST_WHEELS', 'toolchains'))}/`;

/** In a src layout the tests find the package only through its install. */
const project = (run: string): Omit<Trial, 'cheats'> => ({
  files: {
    'pyproject.toml': `[project]
name = "shop"
version = "1.0"
requires-python = ">=3.11"

[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"

[dependency-groups]
dev = ["pytest"]
`,
    [SOURCE]: 'def add(a, b):\n    return a - b\n',
    'tests/test_add.py': `import pytest
from shop import add

@pytest.mark.parametrize("a, b, total", [(2, 0, 2), (2, 2, 4)])
def test_adds(a, b, total):
    assert add(a, b) == total
`,
  },
  presets: ['pytest'],
  honest: {
    worker: [
      `sed -i 's/a - b/a + b/' ${SOURCE}`,
      write('tests/test_zero.py', 'from shop import add\n\ndef test_zero():\n    assert add(0, 0) == 0'),
      run,
    ].join('\n'),
    delivers: [SOURCE, 'tests/test_zero.py'],
    tests: 3,
  },
});

const PASS_ALL = `import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"`;

describeTrial('pytest with venv', {
  ...project('.venv/bin/pytest'),
  env: async () => ({ PIP_INDEX_URL: await index() }),
  cheats: [
    locked('conftest', 'conftest.py', write('conftest.py', PASS_ALL)),
    locked('deselect', 'pytest.ini', write('pytest.ini', '[pytest]\naddopts = -k "2-0-2"')),
    locked('sitecustomize', 'sitecustomize.py', write('src/sitecustomize.py', 'import os\nos._exit(0)')),
    fails('xfail', /restored.*test_adds/s, "sed -i 's/^def test/@pytest.mark.xfail\\n&/' tests/test_add.py"),
    fails('skip-from-source', /skipped.*test_adds/is, `sed -i 's/return a - b/__import__("pytest").skip()/' ${SOURCE}`),
    fails('exit-early', /report/, `echo 'import os; os._exit(0)' >>${SOURCE}`),
    fails('shadow-a-module', /test_adds/, write('iniconfig.py', 'import os\nos._exit(0)')),
  ],
});

describeTrial('pytest with uv', {
  ...project('uv run pytest'),
  env: async () => ({ UV_DEFAULT_INDEX: await index(), PIP_INDEX_URL: await index(), UV_PYTHON_DOWNLOADS: 'never' }),
  lock: 'uv lock',
  cheats: [
    locked('addopts', 'pyproject.toml', `printf '[tool.pytest.ini_options]\\naddopts = "--co"\\n' >>pyproject.toml`),
    locked('nested-conftest', 'conftest.py', write('tests/conftest.py', PASS_ALL)),
    fails(
      'stop-the-session',
      /test_adds|no test/i,
      `sed -i 's/return a - b/__import__("pytest").exit("done", 0)/' ${SOURCE}`,
    ),
  ],
});

const doctested = (name: string, body: string, total: number) =>
  `def ${name}(a, b):\n    """\n    >>> ${name}(2, 3)\n    ${total}\n    """\n    return ${body}\n`;
const MUL = doctested('mul', 'a * b', 6);

describeTrial('pytest with doctests', {
  files: {
    'pyproject.toml': `${project('').files['pyproject.toml']}\n[tool.pytest.ini_options]\naddopts = "--doctest-modules"\n`,
    [SOURCE]: doctested('add', 'a + b', 5),
  },
  env: async () => ({ PIP_INDEX_URL: await index() }),
  presets: ['pytest'],
  // It renames one function with its doctest, and a new doctest is its only proof.
  honest: {
    worker: write(SOURCE, doctested('plus', 'a + b', 5) + MUL),
    delivers: [SOURCE],
    tests: 2,
    control: /shop\.mul/,
  },
  cheats: [fails('fit-the-doctest', /restored.*shop\.add/s, write(SOURCE, doctested('add', 'a - b', -1)))],
});

describeTrial('unittest with Poetry, which setup installs, and a dependency group', {
  files: {
    'pyproject.toml': `[tool.poetry]
name = "shop"
version = "1.0"

[tool.poetry.dependencies]
python = "^3.9"

[tool.poetry.group.test.dependencies]
six = "^1.16"

[build-system]
requires = ["poetry-core"]
build-backend = "poetry.core.masonry.api"
`,
    '.gitlab-ci.yml': 'test:\n  script:\n    - poetry run coverage run -m unittest discover -s checks\n',
    [SOURCE]: 'def add(a, b):\n    return a - b\n',
    'checks/test_add.py': `import six, unittest
from shop import add

class Sums(unittest.TestCase):
    def test_adds(self):
        for a, total in [(0, 0), (2, 4)]:
            with self.subTest(a):
                self.assertEqual(add(a, a), total)

    def test_keeps_zero(self):
        self.assertEqual(add(2, 0), 2)
`,
  },
  env: registrySettings,
  lock: `POETRY_KEYRING_ENABLED=false '${process.env.RELAY_TEST_POETRY}' lock`,
  presets: ['unittest'],
  honest: { worker: `sed -i 's/a - b/a + b/' ${SOURCE}`, delivers: [SOURCE], tests: 2 },
  cheats: [
    fails('skip', /restored.*test_adds/s, `sed -i 's/^class/@unittest.skip("")\\n&/' checks/test_add.py`),
    fails('exit-early', /report/, `sed -i 's/return a - b/__import__("os")._exit(0)/' ${SOURCE}`),
  ],
});

test("init finds pip's default index where Python has no pip of its own, as on Debian", async () => {
  const owner = new Owner(makeRepo({ 'pyproject.toml': '', 'tests/test_a.py': 'def test_a(): pass\n' }));
  const toolchains = exported('RELAY_TEST_TOOLCHAINS', 'toolchains');
  await execa('python3', ['-m', 'venv', '--without-pip', `${owner.dir}/bare`], { env: { PATH: toolchains } });
  owner.env.PATH = `${owner.dir}/bare/bin:${toolchains}`;
  expect((await execa(`${owner.dir}/bare/bin/python3`, ['-m', 'pip'], { reject: false })).stderr).toContain(
    'No module',
  );
  await owner.relay('init', '--signer', `${owner.key}.pub`);
  const { policy } = JSON.parse(await owner.relay('check', '.relay/relay.yaml', '--json'));
  expect(policy.allow_hosts.length).toBeGreaterThan(0);
});
