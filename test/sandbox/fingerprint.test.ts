import { chmodSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { fingerprintOf, TRUSTED_MS } from '../../src/sandbox/fingerprint.js';
import { tempDir, writeFiles } from '../support/temp.js';

afterEach(() => vi.useRealTimers());

function treeOf(count: number): string {
  const dir = tempDir();
  writeFiles(dir, Object.fromEntries(Array.from({ length: count }, (_, n) => [`${n % 7}/deep/${n}`, 'text'])));
  return dir;
}

test.each([10, 1500])('among %i files, one that is lost, added or renamed is noticed at once', async (count) => {
  const dir = treeOf(count);
  const odd = Buffer.concat([Buffer.from(`${dir}/0/`), Buffer.of(0xff)]);
  mkdirSync(odd);
  const seen = new Set([await fingerprintOf(dir), await fingerprintOf(dir)]);
  for (const change of [
    () => rmSync(join(dir, '3/deep/3')),
    () => renameSync(join(dir, '4/deep/4'), join(dir, '4/deep/other')),
    () => symlinkSync('nowhere', Buffer.concat([odd, Buffer.from('/link')])),
    () => rmSync(dir, { recursive: true }),
  ]) {
    change();
    seen.add(await fingerprintOf(dir));
  }
  expect(seen.size).toBe(5);
});

test('a write in place is noticed at once in a small tree, and at the next full reading in a large one', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  const [small, large] = [treeOf(10), treeOf(1500)];
  const before = [await fingerprintOf(small), await fingerprintOf(large)];
  chmodSync(join(small, '3/deep/3'), 0o700);
  writeFileSync(join(large, '3/deep/3'), '');
  expect(await fingerprintOf(small)).not.toBe(before[0]);
  vi.advanceTimersByTime(TRUSTED_MS);
  expect(await fingerprintOf(large)).not.toBe(before[1]);
});
