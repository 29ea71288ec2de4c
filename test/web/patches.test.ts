import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { colouredLines } from '../../src/web/colour.js';
import { patchesIn } from '../../src/web/patches.js';
import { makeRepo } from '../support/repo.js';

test.each([1, 7, 4096])('a diff that comes in pieces of %i bytes gives every file under its own name', async (size) => {
  const names = ['a/b/c b/d.js', 'b/naïve.txt', 'back\\slash', 'line\nend', 'tab\t"quote"'];
  const repo = makeRepo({ keep: '' });
  repo.commit({
    ...Object.fromEntries(names.map((name) => [name, `diff --git a/x b/x\n${name}\n`])),
    'x b/y.bin': '\0',
  });
  const diff = execFileSync('git', ['-c', 'core.quotePath=false', 'diff-tree', '-r', '-p', 'HEAD~', 'HEAD'], {
    cwd: repo.dir,
  });
  const pieces = Array.from({ length: Math.ceil(diff.length / size) }, (_, n) =>
    diff.subarray(n * size, (n + 1) * size),
  );
  const patches = await patchesIn(pieces);
  expect(patches.map(({ path }) => path)).toEqual([...names, 'x b/y.bin']);
  expect(patches.map(({ start }) => String(diff.subarray(start, start + 10)))).toEqual(Array(6).fill('diff --git'));
  expect(patches[1].file.chunks[0].changes.at(-1).content).toBe('+b/naïve.txt');
});

test('colour that spans lines is closed on each, and code stays text', async () => {
  const lines = await colouredLines('a.py', ['x = """<b href="/">', '</b>\'\u202e"""']);
  expect(lines.map(({ source }) => source)).toEqual([
    'x = <span class="hljs-string">&quot;&quot;&quot;&lt;b href=&quot;/&quot;&gt;</span>',
    '<span class="hljs-string">&lt;/b&gt;&#x27;\ufffd&quot;&quot;&quot;</span>',
  ]);
});
