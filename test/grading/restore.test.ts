import { join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { rawChanges } from '../../src/git/diff.js';
import { commitTree, editTree } from '../../src/git/objects.js';
import { openRepository, type Repository } from '../../src/git/repository.js';
import { textPath } from '../../src/git/tree.js';
import { pathRules } from '../../src/grading/paths.js';
import { restoreTests } from '../../src/grading/restore.js';
import type { Policy, Spec } from '../../src/model/formats.js';
import { makeRepo, TestRepo } from '../support/repo.js';
import { tempDir } from '../support/temp.js';

interface File {
  path: string;
  mode: string;
  content: string;
}

const POLICY = { folder: '', tests: ['test/**', '**/*.test.js'], locked: [], generated: [] } as unknown as Policy;
const SPEC = { scope: ['**'], may_change: ['test/free'] } as Spec;
const rules = pathRules(POLICY, SPEC);

/** Few names, so that files, links and folders keep taking each other's places. */
const NAMES = ['test', 'src', 'a.test.js', 'free', 'é [1]*\n.test.js'];
const file = fc.record({
  path: fc.array(fc.constantFrom(...NAMES), { minLength: 1, maxLength: 3 }).map((names) => names.join('/')),
  mode: fc.constantFrom('100644', '100755', '120000'),
  content: fc.constantFrom('src', '../../outside'),
});
const files = fc.array(file, { maxLength: 8 });

const isInstalled = (path: string) => /^test(\/|$)|\.test\.js$/.test(path) && path !== 'test/free';
const clash = (a: string, b: string) => `${a}/`.startsWith(`${b}/`) || `${b}/`.startsWith(`${a}/`);
/** A later file takes the place of whatever is in its way. */
const settled = (all: File[]) =>
  all.filter(({ path }, index) => !all.slice(index + 1).some((later) => clash(path, later.path)));

let repository: Repository;
const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

beforeAll(async () => {
  repository = await openRepository({ repo: makeRepo().dir, mirror: join(tempDir(), 'mirror.git') });
  await repository.text(['mktree'], { input: '' });
});

async function commitOf(all: File[], parents: string[] = []): Promise<string> {
  return commitTree(repository, { tree: await editTree(repository, EMPTY_TREE, all), parents, message: 'Test' });
}

async function listing(commit: string): Promise<[string, unknown][]> {
  return (await rawChanges(repository, undefined, commit)).map(({ path, after }) => [textPath(path), after]);
}

test("any candidate, restored, has exactly the base's tests and keeps the rest of its own work", async () => {
  let restorations = 0;
  const property = fc.asyncProperty(files, files, fc.nat(8), async (first, written, kept) => {
    const base = await commitOf(settled(first));
    const candidate = await commitOf(settled([...settled(first).slice(0, kept), ...written]), [base]);
    const restored = await restoreTests(repository, { base, candidate, rules });
    if (restored !== candidate) restorations += 1;

    const tests = (await listing(base)).filter(([path]) => isInstalled(path));
    const work = (await listing(candidate)).filter(
      ([path]) => !isInstalled(path) && !tests.some(([other]) => clash(path, other)),
    );
    expect(new Map(await listing(restored))).toEqual(new Map([...tests, ...work]));
    expect(await restoreTests(repository, { base, candidate: restored, rules })).toBe(restored);
  });
  await fc.assert(property, { seed: 3, numRuns: 50 });
  expect(restorations).toBeGreaterThan(25);
  new TestRepo(repository.mirror).git('fsck', '--strict', '--no-dangling');
});

const unit = (code: string, tests: string) =>
  `fn a() { ${code} }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { ${tests} }\n}\n`;
const CRATE = {
  'src/lib.rs': 'mod a;\n#[cfg(test)]\nmod checks;\n',
  'src/a.rs': unit('bug', 'strict'),
  'src/checks/helpers.rs': 'fn same() { strict }\n',
};

test.for([
  ['an edited test', { 'src/a.rs': unit('fix', 'weak') }, { 'src/a.rs': unit('fix', 'strict') }],
  ['a removed module', { 'src/a.rs': 'fn a() { fix }\n' }, { 'src/a.rs': unit('fix', 'strict') }],
  ['a removed declaration', { 'src/lib.rs': 'mod a;\n' }, { 'src/lib.rs': CRATE['src/lib.rs'] }],
  ['a gutted helper', { 'src/checks/helpers.rs': '' }, { 'src/checks/helpers.rs': CRATE['src/checks/helpers.rs'] }],
  [
    'a moved module',
    { 'src/a.rs': null, 'src/a/mod.rs': unit('fix', 'weak') },
    { 'src/a/mod.rs': unit('fix', 'strict') },
  ],
  ['tests in a new file', { 'src/b.rs': unit('new', 'own') }, { 'src/b.rs': 'fn a() { new }\n' }],
  ['what may change', { 'src/free.rs': unit('new', 'own') }, {}],
] as const)("Rust's inline tests are restored: %s", async ([, written, put]) => {
  const filesOf = (all: object) =>
    Object.entries(all).flatMap(([path, content]) => (content === null ? [] : { path, content, mode: '100644' }));
  const base = await commitOf(filesOf(CRATE));
  const candidate = await commitOf(filesOf({ ...CRATE, ...written }), [base]);
  const restored = (policy: Policy) =>
    restoreTests(repository, { base, candidate, rules: pathRules(policy, { ...SPEC, may_change: ['src/free.rs'] }) });
  const wanted = await commitOf(filesOf({ ...CRATE, ...written, ...put }));
  expect(await listing(await restored({ ...POLICY, rules: 2 }))).toEqual(await listing(wanted));
  expect(await restored(POLICY)).toBe(candidate);
});

test.for([
  ['src/a.py', (code: string, tests: string) => `def a():\n    """\n    >>> ${tests}\n    """\n    ${code}\n`],
  ['src/a.ts', (code: string, tests: string) => `${code};\nif (import.meta.vitest) { ${tests} }\n`],
] as const)('the inline tests of %s are restored from rules 4 on, and it stays executable', async ([path, text]) => {
  const holding = (code: string, tests: string) => [{ path, mode: '100755', content: text(code, tests) }];
  const base = await commitOf(holding('bug', 'strict'));
  const candidate = await commitOf(holding('fix', 'weak'), [base]);
  const restored = (policy: Policy) => restoreTests(repository, { base, candidate, rules: pathRules(policy, SPEC) });
  const wanted = await commitOf(holding('fix', 'strict'));
  expect(await listing(await restored({ ...POLICY, rules: 4 }))).toEqual(await listing(wanted));
  expect(await restored({ ...POLICY, rules: 3 })).toBe(candidate);
});

test('a restore that cannot be done is an error', async () => {
  const base = await commitOf([{ path: 'test/a', mode: '100644', content: 'a' }]);
  await expect(restoreTests(repository, { base, candidate: '1'.repeat(40), rules })).rejects.toThrow();
});
