import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandAgent, makeOwner } from '../support/owner.js';
import { makeRepo, TestRepo } from '../support/repo.js';
import { SHELL_POLICY, SHELL_PROJECT, shellTest } from '../support/shell-project.js';
import { tempDir } from '../support/temp.js';
import { makeBench, sh, withoutOverlay } from '../support/workbench.js';

const ATTRIBUTES = ['text eol=crlf', 'eol=crlf', 'text=auto eol=crlf', 'text=auto', 'text', 'crlf', '-text eol=crlf'];
const CONTENTS = ['a\nb\n', 'a\r\nb\r\n', 'a\r\nb\n', 'a\rb\n', 'a\0\n', '\x01\x02\n'];

/** Each content under each attribute. The attributes come later, so that blobs with CRLF stay as they are. */
function lineEndsRepo(): TestRepo {
  const files = ATTRIBUTES.flatMap((_, kind) => CONTENTS.map((content, index) => [`d/${index}.${kind}`, content]));
  const repo = makeRepo(Object.fromEntries(files));
  const attributes = ATTRIBUTES.map((attribute, kind) => `*.${kind} ${attribute}\n`).join('');
  const id = execFileSync('git', ['hash-object', '-w', '--stdin'], { cwd: repo.dir, input: attributes });
  repo.git('update-index', '--add', '--cacheinfo', `100644,${String(id).trim()},d/.gitattributes`);
  repo.git('commit', '-qm', 'Attributes');
  return repo;
}

test.each(['on an overlay', 'without one'])("line ends are a clone's, in and out, %s", async (kind) => {
  const repo = lineEndsRepo();
  const clone = new TestRepo(join(tempDir(), 'clone'));
  repo.git('clone', '-q', '.', clone.dir);
  const inClone = (command: string) => String(execFileSync('sh', ['-ec', command], { cwd: clone.dir })).trim();
  const at = await makeBench(repo);
  if (kind === 'without one') at.bench.driver = withoutOverlay(at.bench.driver);
  // One is moved from a layer that had no attributes yet.
  else await at.prepare('main~');
  const workspace = await at.open(await at.prepare());
  const bytes = 'export LC_ALL=C; cksum d/*';
  expect(await sh(workspace, bytes)).toBe(inClone(bytes));

  await sh(workspace, 'touch d/*');
  expect(await workspace.drift()).toEqual([]);
  expect((await workspace.capture()).tree).toBe(repo.git('rev-parse', 'main^{tree}'));

  const edit = `for file in d/*; do printf 'c\\r\\n' >>$file; cp $file d/new-\${file#*/}; done`;
  await sh(workspace, edit);
  inClone(`${edit}; git add -A 2>/dev/null`);
  expect((await workspace.capture()).tree).toBe(clone.git('write-tree'));
  expect(await workspace.drift()).toHaveLength(ATTRIBUTES.length * CONTENTS.length);
});

test('no filter runs, and under the first rules nothing is converted or shown', async () => {
  const repo = makeRepo({ '.gitattributes': '*.bat text eol=crlf ident filter=x\n', 'a.bat': '$Id$\n' });
  repo.git('tag', 'v1');
  const setup = 'git config --global filter.x.smudge "echo filtered"';
  const look = 'rm a.bat; git checkout -q a.bat; od -An -c a.bat | tr -d " "; git tag';
  for (const [rules, seen] of [
    [2, '$Id$\\r\\n\nv1'],
    [undefined, '$Id$\\n'],
  ] as const) {
    const at = await makeBench(repo, { rules, setup });
    expect(await sh(await at.open(await at.prepare()), look)).toBe(seen);
  }
});

test("a sandbox has main, the base's tags as they now are, and an identity, and nothing later", async () => {
  const repo = makeRepo({ a: '1' });
  repo.git('tag', '-a', '-m', 'Written later', 'v1');
  repo.commit({ a: '2' });
  repo.git('tag', 'light');
  repo.git('switch', '-qc', 'later');
  repo.commit({ a: '3' });
  repo.git('tag', '-a', '-m', 'Later', 'v2');
  const at = await makeBench(repo, { setup: 'mkdir lib' });
  // The layer for main is made by moving one that has the later tag.
  expect(await sh(await at.open(await at.prepare('later')), 'git describe')).toBe('v2');
  const look = async (command: string) => sh(await at.open(await at.prepare()), command);
  expect(await look('git describe --abbrev=0; git describe --tags; git tag; git fsck; git cat-file tag v1')).toMatch(
    /^v1\nlight\nlight\nv1\nobject .*\+0000$/s,
  );
  expect(await look('echo 4 >a; git diff --name-only main; git diff --name-only origin/main')).toBe('a\na');
  expect(
    await look('cd $(mktemp -d); git init -q -b x; git commit -q --allow-empty -m Mine; git log --format=%s'),
  ).toBe('Mine');
  repo.git('tag', '-d', 'light');
  expect(await look('git tag')).toBe('v1');
  expect(at.setups).toBe(1);
});

test('the worker and the owner are told what was left out, and an export replays with the tags that it had', async () => {
  const repo = makeRepo({
    ...SHELL_PROJECT,
    '.gitignore': 'deps/\nlib/\n',
    'test/version.sh': shellTest('versioned', '"$(git describe --tags --abbrev=0 main)" = v1'),
  });
  repo.git('tag', 'v1');
  const worker = commandAgent(`set -e
if [ ! -e ~/prompt ]; then cat >~/prompt; fi
if grep -q 'git ignores it: src/lib/sum.sh' ~/prompt; then cp vendor/plus.sh src/add.sh; exit; fi
mkdir src/lib; cp vendor/plus.sh src/lib/sum.sh; echo '. ./src/lib/sum.sh' >src/add.sh`);
  const owner = await makeOwner({ policy: SHELL_POLICY, worker }, repo);
  await owner.approve();
  await owner.runUntilIdle();
  expect(owner.result('fix-add/1').reason).toContain('Left out, because git ignores it: src/lib/sum.sh.');
  expect(owner.result('fix-add/2').outcome).toBe('passed');
  const file = join(owner.dir, 'export');
  repo.git('tag', '-d', 'v1');
  await owner.relay('export', 'fix-add/2', '-o', file);
  await owner.relay('replay', file);
  await owner.relay('verify');
});
