import { execa } from 'execa';
import { afterEach, expect, test, vi } from 'vitest';
import { loadPreset } from '../../../src/config/presets.js';
import { prepareFor } from '../../../src/workspace/prepare.js';
import { makeRepo } from '../../support/repo.js';
import { FULL } from '../../support/sample.js';
import { makeBench, sh } from '../../support/workbench.js';
import { exported } from '../support/environment.js';
import { serveFolder } from './package-index.js';

const PYTHON = {
  'pyproject.toml': `[project]
name = "shop"
version = "1.0"
requires-python = ">=3.11"

[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
`,
  'setup.py': `import setuptools, shutil
shutil.copy("schema.txt", "src/shop/made.txt")
setuptools.setup()
`,
  'src/shop/__init__.py': '',
};

const PNPM = {
  'package.json': '{"private": true}',
  'pnpm-workspace.yaml': 'packages: [src/*]',
  'src/shop/package.json': '{"name": "shop", "scripts": {"prepare": "cp ../../schema.txt made.txt"}}',
};

afterEach(() => vi.unstubAllEnvs());

test.for([
  { tool: 'pip', preset: 'pytest', files: PYTHON, lock: ':' },
  // The same with other package managers.
  ...(FULL
    ? [
        { tool: 'uv', preset: 'pytest', files: PYTHON, lock: 'uv lock' },
        { tool: 'pnpm', preset: 'node', files: PNPM, lock: 'pnpm install --lockfile-only' },
      ]
    : []),
])('what an install by $tool generates is made again offline', async ({ preset, files, lock }) => {
  const index = `${await serveFolder(exported('RELAY_TEST_WHEELS', 'toolchains'))}/`;
  const PATH = exported('RELAY_TEST_TOOLCHAINS', 'toolchains');
  const env = { PATH, PIP_INDEX_URL: index, UV_DEFAULT_INDEX: index, UV_PYTHON_DOWNLOADS: 'never' };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const repo = makeRepo({ ...files, '.gitignore': 'made.txt\n*.egg-info\nnode_modules\n', 'schema.txt': 'old\n' });
  await execa('sh', ['-ec', lock], { cwd: repo.dir });
  repo.commit({ 'notes.txt': '' });
  const { setup, setup_inputs } = loadPreset(preset);
  const at = await makeBench(repo, { setup: setup(), setup_inputs, allow_hosts: [new URL(index).host] });
  const prepared = await at.prepare();
  expect(prepared.derivation).toMatchObject({ offline: true, reads: expect.arrayContaining(['schema.txt']) });

  const commit = await at.commit(repo.commit({ 'schema.txt': 'new\n' }));
  const own = await prepareFor(at.bench, prepared, { ...at.request(), commit });
  expect(await sh(await at.open(own, commit), 'cat src/shop/made.txt')).toBe('new');
});
