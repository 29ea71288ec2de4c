import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, test } from 'vitest';
import { changesBetween } from '../../src/git/diff.js';
import { Refusal } from '../../src/model/errors.js';
import type { Prepared } from '../../src/workspace/prepare.js';
import { makeRepo } from '../support/repo.js';
import { until } from '../support/watch.js';
import { makeBench, sh, type TestBench, withoutOverlay } from '../support/workbench.js';

const FILES = {
  '.gitignore': 'dist/\nlib/\n*.log\n',
  '.gitattributes': '*.bat text eol=crlf\n',
  'a.txt': 'one\n',
  'b.txt': 'two\n',
  'src/main.js': 'main\n',
  'src/deep/er/leaf.js': 'leaf\n',
  'src/[odd] *name é.js': 'odd\n',
};

const INNER = 'git init -q inner; echo x >inner/x; git -C inner add x; git -C inner commit -qm x';

/** What a worker does, what its tree then shows, and the hint that it is given. */
const CASES: [string, string, string[], RegExp?][] = [
  ['nothing', 'true', []],
  ['a touch', 'touch a.txt src/main.js', []],
  ['an edit of the same size and time', 'cp -p b.txt a.txt', ['M a.txt']],
  ['a rename over another file', 'mv b.txt a.txt', ['M a.txt', 'D b.txt']],
  ['a new file, uncommitted', 'mkdir -p new/er; echo x >new/er/x.js', ['A new/er/x.js']],
  ['commits of its own', 'echo x >x; git add -A; git commit -qm x; git checkout -qb b; echo y >y', ['A x', 'A y']],
  ['a change of mode', 'chmod +x src/main.js', ['M src/main.js']],
  ['odd names', 'echo x >"src/[odd] *name é.js"; echo x >":(top)-\n x"', ['A :(top)-\n x', 'M src/[odd] *name é.js']],
  ['a removed folder', 'rm -r src/deep', ['D src/deep/er/leaf.js']],
  ['a folder made again', 'rm -r src/deep; mkdir src/deep', ['D src/deep/er/leaf.js']],
  ['a renamed folder', 'mv src/deep src/far', ['D src/deep/er/leaf.js', 'A src/far/er/leaf.js']],
  ['a file turned folder', 'rm a.txt; mkdir a.txt; echo x >a.txt/x', ['D a.txt', 'A a.txt/x']],
  ['a folder turned file', 'rm -r src/deep; echo x >src/deep', ['A src/deep', 'D src/deep/er/leaf.js']],
  ['a folder turned link', 'mv src/deep ~/deep; ln -s ~/deep src/deep', ['A src/deep', 'D src/deep/er/leaf.js']],
  ['a link out of the tree', 'ln -s /etc/passwd link', ['A link']],
  ['a pipe', 'mkfifo pipe', []],
  ['a repository of its own', 'git init -q src/inner; echo x >src/inner/x', ['A src/inner/x']],
  ['a staged repository of its own', `${INNER}; git add -A`, ['A inner/x']],
  ['a .git file', 'git init -q --separate-git-dir ~/apart in; echo x >in/x', ['A in/x']],
  ['a bare repository', 'git clone -q --bare . copy.git; git add -A', [], /git's own folder: copy\.git\.$/],
  ['a linked worktree', 'git worktree add -qd "try it"; git add -A', [], /linked worktree.*: try it\.$/],
  ['what a merge leaves', 'touch a.txt.orig a.txt.rej a_BASE_12.txt c.orig; git add -A', ['A c.orig']],
  ['a stash', 'echo x >a.txt; git stash -q', [], /left in a stash/],
  ['another branch', 'git switch -qc b; git rm -q a.txt; git commit -qm x; git switch -q -', [], /branch: b\.$/],
  ['ignored source', 'mkdir src/lib; echo x >src/lib/sum.js', [], /ignores it: src\/lib\/(sum\.js)?\. /],
  ['an edit hidden from git', 'git update-index --assume-unchanged a.txt; echo x >a.txt', ['M a.txt']],
  ['a removed git directory', 'rm -rf .git; echo x >a.txt', ['M a.txt']],
  ['ignored files', 'mkdir dist; echo x >dist/x; echo x >src/x.log', []],
  ['what it ignores itself', 'echo cov >>.gitignore; echo x >cov', ['M .gitignore'], /ignores it: cov/],
  ["setup's outputs", 'echo x >deps/lib.js; echo x >deps/new.js; git add -A', []],
  ["the owner's debris", 'echo x >notes.private; git add -A', [], /ignores it: notes\.private/],
  ['a forced add of an ignored file', 'echo x >x.log; git add -f x.log', ['A x.log']],
  ["a forced add of setup's output", 'git add -f deps/lib.js', ['A deps/lib.js']],
];

describe.each(['on an overlay', 'without an overlay'])('%s', (kind) => {
  let at: TestBench;
  let prepared: Prepared;

  beforeAll(async () => {
    const repo = makeRepo(FILES);
    appendFileSync(join(repo.dir, '.git/info/exclude'), '*.private\n');
    at = await makeBench(repo, { setup: 'mkdir deps; echo lib >deps/lib.js' });
    if (kind === 'without an overlay') at.bench.driver = withoutOverlay(at.bench.driver);
    prepared = await at.prepare();
  });

  async function after(command: string) {
    const workspace = await at.open(prepared);
    await sh(workspace, command);
    return workspace;
  }

  test.each(CASES)('capture and drift see %s', async (_name, command, expected, hint = /^$/) => {
    const workspace = await after(command);
    const { tree, hints } = await workspace.capture();
    expect(hints.join(' ')).toMatch(hint);
    const changes = await changesBetween(at.bench.repository, prepared.base, tree);
    expect(changes.map(({ path, before, after }) => `${before ? (after ? 'M' : 'D') : 'A'} ${path}`)).toEqual(expected);
    expect(await workspace.drift()).toEqual(expected.filter((line) => line[0] !== 'A').map((line) => line.slice(2)));
    await workspace.destroy();
  });

  test('a tree that fsck rejects is refused', async () => {
    const workspace = await after(`printf '[submodule "../../x"]\\npath = x\\nurl = -x\\n' >.gitmodules`);
    await expect(workspace.capture()).rejects.toThrow(/failed its check.*gitmodules/);
  });

  test.each([
    ['capture', '.git/index'],
    ['capture', '.gitignore'],
    ['drift', '.gitattributes'],
  ])('an abort ends a %s that waits on a named pipe at %s', async (method, path) => {
    const [controller, reason] = [new AbortController(), new Error('No longer wanted.')];
    const workspace = await at.open(prepared, prepared.base, controller.signal);
    await sh(workspace, `echo x >new; echo x >a.txt; rm ${path}; mkfifo ${path}`);
    const waiting = workspace[method]();
    // The script is stuck once its run goes on and uses next to no CPU. Both readings are undefined between runs.
    await until(async () => {
      const before = await workspace.cpuMs();
      await sleep(300);
      return Math.abs((await workspace.cpuMs()) - before) < 5;
    });
    controller.abort(reason);
    await expect(waiting).rejects.toBe(reason);
    await workspace.destroy();
  });

  test('a name that is not UTF-8 is refused', async () => {
    const workspace = await after(`echo x >"$(printf 'caf\\351')"`);
    await expect(workspace.capture()).rejects.toThrow(Refusal);
  });
});

test('a program or setting that a run leaves behind cannot hide drift', async () => {
  const env = { PATH: `/relay/repo/bin:${process.env.PATH}` };
  const at = await makeBench(makeRepo(FILES), {}, { env });
  const workspace = await at.open(await at.prepare());
  await sh(
    workspace,
    "mkdir bin; echo 'exit 0' >bin/git; chmod +x bin/git; echo '[broken' >~/.gitconfig; echo x >a.txt",
  );
  expect(await sh(workspace, 'command -v git')).toBe('/relay/repo/bin/git');
  expect(await workspace.drift()).toEqual(['a.txt']);
});
