import fc from 'fast-check';
import { expect, test } from 'vitest';
import { changesBetween, diffText } from '../../src/git/diff.js';
import { changeDigest } from '../../src/git/hunks.js';
import { ignoredPaths } from '../../src/git/ignored.js';
import { type Edit, editTree } from '../../src/git/objects.js';
import { packOf } from '../../src/git/pack.js';
import { rebuildOn } from '../../src/git/rebuild.js';
import { ownerOf } from '../../src/git/repository.js';
import { InputError } from '../../src/model/errors.js';
import { makeRepo } from '../support/repo.js';
import { tempDir, writeFiles } from '../support/temp.js';
import { mirrorOf } from './mirror.js';

const path = fc.array(fc.constantFrom('a', 'a.b', 'a0', 'é', '* x'), { minLength: 1, maxLength: 3 });
const edit = fc
  .tuple(path, fc.option(fc.string()), fc.constantFrom('100644', '100755'))
  .map(([names, content, mode]): Edit => {
    return content === null ? { path: names.join('/'), remove: true } : { path: names.join('/'), content, mode };
  });

test.each(['sha1', 'sha256'])(
  'trees, commits and packs written for %s are ones that git accepts and diffs alike',
  async (hash) => {
    const { repository, base, change } = await mirrorOf(makeRepo({ 'a/a': 'x' }, [`--object-format=${hash}`]));
    const owner = ownerOf(repository);
    let parent = base;
    await fc.assert(
      fc.asyncProperty(fc.array(edit, { maxLength: 5 }), async (edits) => {
        const commit = await change(edits, parent);
        const named = await repository.text(['diff-tree', '-r', '-z', '--name-only', parent, commit]);
        const changes = await changesBetween(repository, parent, commit);
        expect(changes.map(({ path }) => path).sort()).toEqual(named.split('\0').slice(0, -1).sort());
        const pack = (await packOf(repository, commit, [parent])) as Buffer;
        await owner.git(['unpack-objects', '--strict'], { input: pack });
        parent = commit;
      }),
      { seed: 1, numRuns: 25 },
    );
    expect(await repository.text(['fsck', '--strict', '--no-dangling', parent])).toBe('');
  },
);

test.each(['../x', 'a//b', '.git/config', 'a/.GIT/x', ''])('%j is refused as a path', async (path) => {
  const { repository, base } = await mirrorOf();
  await expect(editTree(repository, base, [{ path, content: '' }])).rejects.toThrow(InputError);
});

test("attributes and the owner's replace refs hide nothing from a diff", async () => {
  const repo = makeRepo({ '.gitattributes': '* -diff\n', 'a.js': 'real\n', 'b.js': 'decoy\n' });
  repo.git('replace', repo.git('rev-parse', 'HEAD:a.js'), repo.git('rev-parse', 'HEAD:b.js'));
  expect(repo.git('show', 'HEAD:a.js')).toBe('decoy');
  const { repository, base, change } = await mirrorOf(repo);
  const commit = await change([{ path: 'a.js', content: 'new\n' }]);
  expect(String(await diffText(repository, base, commit))).toContain('-real\n+new\n');
});

test('a NUL in source does not hide its change, and other binary files stay out of the diff', async () => {
  const { repository, base, change } = await mirrorOf(makeRepo({ 'a.js': 'real\n' }));
  const commit = await change([
    { path: 'a.js', content: '// \0\nnew\n' },
    { path: 'a.png', content: '\0pixels\n' },
  ]);
  const patch = String(await diffText(repository, base, commit));
  expect(patch).toContain('\n+new\n');
  expect(patch).toContain('a.png');
  expect(patch).not.toContain('pixels');
});

test('a change keeps its digest on a base that moved elsewhere, but not when its line goes elsewhere', async () => {
  const lines = [...'abcdefghijkl'].map((letter) => `${letter}\n`);
  const { repository, base, change } = await mirrorOf(makeRepo({ f: lines.join('') }));
  const adding = async (before: string[], at: number, parent: string) => {
    const commit = await change([{ path: 'f', content: before.toSpliced(at, 0, 'new\n').join('') }], parent);
    return changeDigest(repository, await changesBetween(repository, parent, commit));
  };
  const longer = ['first\n', ...lines];
  const moved = await change([{ path: 'f', content: longer.join('') }]);
  expect(await adding(longer, 7, moved)).toBe(await adding(lines, 6, base));
  expect(await adding(lines, 7, base)).not.toBe(await adding(lines, 6, base));
});

test('work is rebuilt on a moved base, and conflicts are named', async () => {
  const { repository, base, change } = await mirrorOf(makeRepo({ a: 'a\n', b: 'b\n' }));
  const commit = await change([{ path: 'a', content: 'mine\n' }]);
  const onto = async (path: string) =>
    rebuildOn(repository, { oldBase: base, commit, newBase: await change([{ path, content: 'theirs\n' }]) });
  const tree = await editTree(repository, commit, [{ path: 'b', content: 'theirs\n' }]);
  expect(await onto('b')).toEqual({ tree, conflicts: [] });
  expect((await onto('a')).conflicts).toEqual(['a']);
});

test("what the base ignores is told apart from the owner's own excludes", async () => {
  const repo = makeRepo({ 'kept.log': '', 'sub/.gitignore': '!wanted.log\n' });
  repo.commit({ '.gitignore': '*.log\ndist/\n' });
  const personal = tempDir();
  writeFiles(personal, { ignore: '.DS_Store\n' });
  repo.git('config', 'core.excludesFile', `${personal}/ignore`);
  writeFiles(repo.dir, { '.git/info/exclude': 'notes\n' });
  const { repository, base } = await mirrorOf(repo);
  const paths = ['kept.log', ':x.log', 'sub/wanted.log', 'sub/dist/x', 'sub/.DS_Store', 'notes', 'x.js'];
  expect(await ignoredPaths(repository, base, paths)).toEqual({
    byBase: [':x.log', 'sub/dist/x'],
    byOwner: ['sub/.DS_Store', 'notes'],
  });
});
