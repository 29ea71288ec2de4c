import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { isBeingSaved } from '../../src/store/fingerprints.js';
import { tempDir } from '../support/temp.js';

afterEach(() => vi.useRealTimers());

test.each([
  { name: 'half of a file', first: '# half\n', ageMs: 0, saving: true },
  { name: 'an emptied file that still has its old change time', first: '', ageMs: 60_000, saving: true },
  { name: 'a file that was saved long ago', first: 'worker: {}\n', ageMs: 60_000, saving: false },
])('$name is waited for: $saving', async ({ first, ageMs, saving }) => {
  const path = join(tempDir(), 'relay.yaml');
  vi.useFakeTimers({ toFake: ['Date'] });
  vi.setSystemTime(Date.now() + ageMs);
  writeFileSync(path, first);
  const answer = isBeingSaved(path);
  writeFileSync(path, 'reviewer: none\n');
  expect(await answer).toBe(saving);
});
