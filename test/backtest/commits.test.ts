import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { projectTree, treeWithoutCode } from '../../src/backtest/change.js';
import { SEARCH_LIMIT, selectCommits, type Wanted } from '../../src/backtest/commits.js';
import { findHome } from '../../src/config/home.js';
import { changesBetween } from '../../src/git/diff.js';
import { entriesAt, textOf } from '../../src/git/objects.js';
import { benchOf, withRuntime } from '../../src/jobs/runtime.js';
import { makeOwner, type Owner } from '../support/owner.js';
import { makeRepo, TestRepo } from '../support/repo.js';
import { tempDir } from '../support/temp.js';

const policy = { preset: 'node' };
const code = (value: number | string) => ({ 'src/a.js': `exports.a = ${value};\n` });

function select(owner: Owner, wanted: Wanted = {}) {
  return withRuntime(findHome(owner.home), async (runtime) => {
    const selection = await selectCommits(runtime, wanted, new AbortController().signal);
    return { ...selection, subjects: selection.commits.map(({ subject }) => subject) };
  });
}

/** Adds commits to main in one process. Each writes its number to `path`. */
function addMany(repo: TestRepo, count: number, path: string): void {
  const data = (text: string) => `data ${text.length}\n${text}\n`;
  const commits = Array.from({ length: count }, (_, index) => {
    const head = `commit refs/heads/main\ncommitter O <o@example.com> now\n${data(`Step ${index + 1}`)}`;
    return `${head}${index === 0 ? 'from main^0\n' : ''}M 100644 inline ${path}\n${data(`${index + 1};`)}`;
  });
  execFileSync('git', ['fast-import', '--quiet', '--date-format=now'], { cwd: repo.dir, input: commits.join('') });
}

test('only changes of code are taken, and a merge is one change on its first parent', async () => {
  const repo = makeRepo(code(0));
  const root = repo.git('rev-parse', 'HEAD');
  repo.commit({ ...code(1), 'package.json': '{}' }, 'Code\n\nWith a body.');
  repo.git('checkout', '-qb', 'side');
  repo.commit(code(2), 'Side 1');
  repo.commit(code(3), 'Side 2');
  repo.git('checkout', '-q', 'main');
  const others = [
    { 'test/a.test.js': 'check();' },
    { 'README.md': 'Read.', 'docs/conf.py': 'theme = 1' },
    { 'src/b.js': '// Only a comment.\n' },
    { '.github/workflows/ci.yml': 'on: push', '.editorconfig': 'root = true', '.vscode/settings.json': '{}' },
    { 'package.json': '{ "version": "2.0.0" }', 'package-lock.json': '{}' },
  ].map((files) => repo.commit(files));
  repo.git('merge', '-q', '--no-ff', '-m', 'Merge', 'side');

  const { subjects, commits, passedOver } = await select(await makeOwner({ policy }, repo));
  expect(subjects).toEqual(['Code', 'Merge']);
  expect(commits[1].parent).toBe(others.at(-1));
  expect(passedOver).toEqual([
    ...others.toReversed().map((commit) => ({ commit, why: 'no_code' })),
    { commit: root, why: 'root' },
  ]);
});

test('a range, one commit and a count; a range is never an option; the search has a limit', async () => {
  const repo = makeRepo(code(0));
  addMany(repo, 12, 'src/a.js');
  repo.git('tag', '-am', 'Release', 'v1', 'main~11');
  const owner = await makeOwner({ policy }, repo);
  const steps = async (wanted: Wanted) => (await select(owner, wanted)).subjects.map((one) => Number(one.slice(5)));
  expect(await steps({})).toEqual([3, 4, 5, 6, 7, 8, 9, 10, 11, 12]);
  expect(await steps({ range: 'v1..' })).toEqual([2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]);
  expect(await steps({ range: 'v1..main~3', last: 2 })).toEqual([8, 9]);
  expect(await steps({ range: 'main~2' })).toEqual([10]);
  expect(await steps({ range: 'main~2', last: 2 })).toEqual([9, 10]);
  expect(await steps({ range: 'main..v1' })).toEqual([]);

  const decoy = join(owner.dir, 'decoy');
  for (const range of [`--output=${decoy}`, `--output=${decoy}..main`, '--all', 'nowhere..main'])
    await expect(select(owner, { range })).rejects.toThrow('names no commit');
  expect(existsSync(decoy)).toBe(false);
  for (const range of ['v1...main', 'a..b..c', '']) await expect(select(owner, { range })).rejects.toThrow('two dots');

  addMany(repo, SEARCH_LIMIT, 'README.md');
  expect(await select(owner)).toMatchObject({ subjects: [], hitSearchLimit: true });
  expect(await select(owner, { range: 'main~1', last: 2 })).toMatchObject({
    subjects: ['Step 11', 'Step 12'],
    hitSearchLimit: false,
  });
});

test('a shallow clone ends at its edge, and goes further once it is deepened', async () => {
  const origin = makeRepo(code(0));
  addMany(origin, 3, 'src/a.js');
  const repo = new TestRepo(join(tempDir(), 'clone'));
  origin.git('clone', '-q', '--depth=2', `file://${origin.dir}`, repo.dir);
  const owner = await makeOwner({ policy }, repo);
  expect(await select(owner)).toMatchObject({
    subjects: ['Step 3'],
    passedOver: [{ commit: repo.git('rev-parse', 'main~1'), why: 'shallow' }],
  });
  repo.git('fetch', '-q', '--unshallow');
  expect((await select(owner)).subjects).toEqual(['Step 1', 'Step 2', 'Step 3']);
});

test("changes outside a project's folder are left out; without its code, a commit keeps its tests and documents", async () => {
  const lib = (value: number, tests = '') => `pub fn a() -> u8 {\n    ${value}\n}\n${tests}`;
  const inline = '\n#[test]\nfn gives_two() {\n    assert_eq!(a(), 2);\n}\n';
  const repo = makeRepo({ 'app/src/lib.rs': lib(1), 'other/b.js': '1;' });
  const parent = repo.commit({ 'other/b.js': '2;' }, 'Outside');
  const inside = {
    'app/src/lib.rs': lib(2, inline),
    'app/src/new.rs': lib(3),
    'app/tests/a.rs': '',
    'app/NEWS.md': '',
  };
  const commit = repo.commit({ ...inside, 'other/b.js': '3;' }, 'Both');
  const owner = await makeOwner({ repo: join(repo.dir, 'app'), policy: { preset: 'cargo' } }, repo);
  expect((await select(owner)).subjects).toEqual(['Both']);

  await withRuntime(findHome(owner.home), async (runtime) => {
    const { repository } = runtime;
    const changed = async (tree: string) => (await changesBetween(repository, parent, tree)).map(({ path }) => path);
    const tree = await projectTree(benchOf(runtime), parent, commit);
    expect(await changed(tree)).toEqual(Object.keys(inside).sort());
    const without = await treeWithoutCode(benchOf(runtime), parent, tree);
    expect(await changed(without)).toEqual(['app/NEWS.md', 'app/src/lib.rs', 'app/tests/a.rs']);
    const [entry] = (await entriesAt(repository, without, ['app/src/lib.rs'])).values();
    expect(await textOf(repository, entry)).toBe(lib(1, inline));
  });
});
