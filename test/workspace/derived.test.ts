import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadPreset } from '../../src/config/presets.js';
import { openEvidence } from '../../src/evidence/folder.js';
import { commitTree, editTree } from '../../src/git/objects.js';
import type { RunPlan } from '../../src/grading/context.js';
import { suitesPlan } from '../../src/grading/plans.js';
import { runTests } from '../../src/grading/run.js';
import type { Policy } from '../../src/model/formats.js';
import { type Prepared, prepareFor } from '../../src/workspace/prepare.js';
import { makeRepo } from '../support/repo.js';
import { tempDir } from '../support/temp.js';
import { makeBench, sh, type TestBench } from '../support/workbench.js';

type Files = Record<string, string | null>;

/** A commit on the base. `null` removes a file. */
async function change({ bench: { repository } }: TestBench, { base }: Prepared, files: Files): Promise<string> {
  const edits = Object.entries(files).map(([path, content]) =>
    content === null ? { path, remove: true as const } : { path, content },
  );
  return commitTree(repository, { tree: await editTree(repository, base, edits), parents: [base], message: 'Change' });
}

/** What the policy's one suite prints in a graded run, or else the run. */
async function graded({ bench }: TestBench, prepared: Prepared, commit: string, plan: Partial<RunPlan> = {}) {
  const evidence = openEvidence(join(tempDir(), 'evidence'), []);
  const context = { bench, prepared, evidence, id: 'grade', signal: new AbortController().signal };
  const run = await runTests(context, { ...suitesPlan('run', commit), setupFrom: commit, ...plan });
  return run.suites[0] ? String(await evidence.read(run.suites[0].log)).trim() : run;
}

const printing = (test: string): Partial<Policy> => ({
  suites: [{ name: 'tests', folder: '', test, report: 'exit-code', reports: [] }],
  tests: ['test/**'],
});

const GENERATOR = {
  '.gitignore': 'gen/\n',
  'install.sh': `set -e
mkdir -p node_modules/dep node_modules/.made gen
[ -e node_modules/dep/id ] || cat /proc/sys/kernel/random/uuid >node_modules/dep/id
for file in schemas/*; do sh $file >gen/\${file#*/}; touch node_modules/.made/\${file#*/}; done
[ ! -e options/loud ] || echo loud >gen/z
`,
  'schemas/a': 'echo one',
  'schemas/b': 'echo two',
  'src/main': '',
};

test("what an owner's own setup derives follows the graded commit, and the packages stay", async () => {
  const at = await makeBench(makeRepo(GENERATOR), { setup: 'sh install.sh', ...printing('echo $(cat gen/*)') });
  const prepared = await at.prepare();
  const commitOf = (files: Files) => change(at, prepared, files);
  const candidate = await commitOf({ 'schemas/a': 'echo new', 'schemas/b': null });
  expect(await graded(at, prepared, candidate)).toBe('new');
  expect(await graded(at, prepared, await commitOf({ 'options/loud': '' }))).toBe('one two loud');

  const own = await prepareFor(at.bench, prepared, { ...at.request(), commit: candidate });
  const installed = await sh(await at.open(prepared), 'cat node_modules/dep/id');
  const state = 'cat node_modules/dep/id; ls node_modules/.made; git status --short';
  expect(await sh(await at.open(own, candidate), state)).toBe(`${installed}\na`);

  const variant = await commitOf({ 'schemas/a': 'echo variant', 'schemas/b': null });
  expect(await graded(at, prepared, variant, { setupFrom: candidate })).toBe('variant');
  expect(await graded(at, prepared, variant, { setupFrom: undefined })).toBe('variant');
  expect(await graded(at, prepared, variant, { setupFrom: candidate, hidden: true })).toBe('new');

  const broken = await graded(at, prepared, await commitOf({ 'schemas/a': 'echo bad schema >&2; exit 3' }));
  expect(broken).toMatchObject({ setup_failure: expect.stringMatching(/status 3.*bad schema.*ran offline/s) });
  const endless = await commitOf({ 'schemas/a': 'sleep 600' });
  expect(await graded(at, prepared, endless, { setupFrom: candidate, limitMs: 1 })).toMatchObject({ timed_out: true });

  const unread = await commitOf({ 'src/main': 'edited', 'test/new': '' });
  expect(await prepareFor(at.bench, prepared, { ...at.request(), commit: unread })).toBe(prepared);

  at.repo.commit({ 'schemas/b': 'echo moved' });
  expect(await sh(await at.open(await at.prepare()), 'cat gen/* node_modules/dep/id')).toBe(`one\nmoved\n${installed}`);
});

test('that step has no way out, and a setup that cannot do without one runs whole', async () => {
  // Only a run with a gateway has something that listens on its port.
  const online = `node -e 'net.connect(3128, "127.0.0.1", function () { this.write("GET / HTTP/1.0\\r\\n\\r\\n") }).on("data", () => process.exit(0)).on("close", () => process.exit(1))' 2>/dev/null`;
  const files = { schema: 'old\n', 'src/main': '' };
  for (const [setup, printed] of [
    [`cp schema out; if ${online}; then echo online >>out; fi`, 'new'],
    [`cp schema out; if ${online}; then echo fetched >download; fi`, 'new\nfetched'],
  ]) {
    const at = await makeBench(makeRepo(files), { setup, ...printing('cat out download 2>/dev/null') });
    const prepared = await at.prepare();
    expect(await sh(await at.open(prepared), 'cat out download 2>/dev/null || :')).toMatch(/^old\n(online|fetched)$/);
    expect(await graded(at, prepared, await change(at, prepared, { schema: 'new\n' }))).toBe(printed);
  }
});

test("npm's lifecycle scripts follow in each workspace, and an install without them costs nothing more", async () => {
  const { setup, setup_inputs } = loadPreset('node');
  const manifest = (name: string, more: object) => JSON.stringify({ name, version: '1.0.0', ...more });
  const repo = makeRepo({
    'package.json': manifest('top', { workspaces: ['lib'] }),
    'lib/package.json': manifest('lib', {}),
    'package-lock.json': manifest('top', {
      lockfileVersion: 3,
      packages: {
        '': { name: 'top', workspaces: ['lib'] },
        lib: { version: '1.0.0' },
        'node_modules/lib': { resolved: 'lib', link: true },
      },
    }),
    'schema.txt': 'old\n',
    'lib/source.txt': 'old\n',
  });
  const at = await makeBench(repo, { setup: setup(), setup_inputs, ...printing('cat made node_modules/lib/built') });
  expect((await at.prepare()).derivation).toBeUndefined();

  repo.commit({
    'package.json': manifest('top', { workspaces: ['lib'], scripts: { postinstall: 'cp schema.txt made' } }),
    'lib/package.json': manifest('lib', { scripts: { prepare: 'cp source.txt built' } }),
  });
  const prepared = await at.prepare();
  expect(prepared.derivation).toMatchObject({ offline: true, reads: ['lib/source.txt', 'schema.txt'] });
  const candidate = await change(at, prepared, { 'schema.txt': 'top\n', 'lib/source.txt': 'inner\n' });
  expect(await graded(at, prepared, candidate)).toBe('top\ninner');
});

test('a version that setup takes from git follows the commit and the tags', async () => {
  const at = await makeBench(makeRepo({ a: '' }), { setup: 'git describe --tags --abbrev=0 >version' });
  const version = async () => sh(await at.open(await at.prepare()), 'cat version');
  at.repo.git('tag', 'v1');
  expect(await version()).toBe('v1');
  at.repo.git('tag', '-a', '-m', 'Release', 'v2');
  expect(await version()).toBe('v2');
});

test('an index that setup makes of a folder follows its names', async () => {
  const at = await makeBench(makeRepo({ 'plugins/a': '' }), { setup: 'ls plugins >index', ...printing('cat index') });
  const prepared = await at.prepare();
  expect(await graded(at, prepared, await change(at, prepared, { 'plugins/b': '' }))).toBe('a\nb');
  expect(await graded(at, prepared, await change(at, prepared, { 'plugins/b': '', 'plugins/a': null }))).toBe('b');
});

test('under the first rules, setup is not run again', async () => {
  const at = await makeBench(makeRepo(GENERATOR), {
    rules: undefined,
    setup: 'sh install.sh',
    ...printing('cat gen/a'),
  });
  const prepared = await at.prepare();
  expect(await graded(at, prepared, await change(at, prepared, { 'schemas/a': 'echo new' }))).toBe('one');
});
