import { randomBytes } from 'node:crypto';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { bundleOf, importBundle } from '../../src/git/bundle.js';
import { commitTree } from '../../src/git/objects.js';
import { ObjectBatch } from '../../src/git/store.js';
import { serializeTree } from '../../src/git/tree.js';
import { Refusal } from '../../src/model/errors.js';
import { tempDir } from '../support/temp.js';
import { mirrorOf } from './mirror.js';

async function twoMirrors() {
  const from = await mirrorOf();
  const { repository } = await mirrorOf(from.repo);
  const bundle = async (commit: string) => buffer(await bundleOf(from.repository, { commit, since: from.base }));
  const receive = (bytes: Buffer, maxBytes = 2 ** 20) => importBundle(repository, Readable.from([bytes]), { maxBytes });
  const files = () => readdirSync(join(repository.mirror, 'objects'), { recursive: true }).sort();
  return { from, bundle, receive, files };
}

test.each([1, 150])('a bundle of %i files is one that git reads, and imports whole', async (count) => {
  const { from, bundle, receive } = await twoMirrors();
  const commit = await from.change(Array.from({ length: count }, (_, n) => ({ path: `f${n}`, content: `${n}` })));
  const file = join(tempDir(), 'bundle');
  writeFileSync(file, await bundle(commit));
  expect(from.repo.git('bundle', 'unbundle', file)).toBe(`${commit} HEAD`);
  expect(await receive(await bundle(commit))).toBe(commit);
});

test('a bundle that is too large, cut short, damaged or no bundle leaves nothing behind', async () => {
  const { from, bundle, receive, files } = await twoMirrors();
  const good = await bundle(await from.change([{ path: 'noise', content: randomBytes(5000) }]));
  const before = files();
  await expect(receive(good, 4000)).rejects.toThrow(/larger than the limit/);
  for (const bad of [
    good.subarray(0, -100),
    Buffer.from(good).fill(0, 1000, 1010),
    randomBytes(300),
    Buffer.alloc(0),
  ]) {
    await expect(receive(bad)).rejects.toThrow(Refusal);
  }
  expect(files()).toEqual(before);
  await receive(good);
  expect(files()).not.toEqual(before);
});

test.each(['.git', '..', 'GIT~1'])('a tree with an entry named %s fails in quarantine', async (name) => {
  const { from, bundle, receive, files } = await twoMirrors();
  const batch = new ObjectBatch(from.repository);
  const id = batch.add('blob', Buffer.from('x'));
  const tree = batch.add('tree', serializeTree(new Map([[name, { mode: '100644', id }]])));
  await batch.flush();
  const before = files();
  const commit = await commitTree(from.repository, { tree, parents: [from.base], message: 'Bad' });
  await expect(receive(await bundle(commit))).rejects.toThrow(/failed its check/);
  expect(files()).toEqual(before);
});
