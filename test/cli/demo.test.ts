import { readdirSync } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { RELAY_BIN } from '../support/owner.js';
import { tempDir } from '../support/temp.js';

test('the demo catches cheats, shows a proof and a review round, verifies and replays, and leaves nothing behind', async () => {
  const dir = tempDir();
  const env = { PATH: process.env.PATH, HOME: dir, TMPDIR: dir };
  const { all } = await execa(process.execPath, [RELAY_BIN, 'demo'], { env, extendEnv: false, cwd: dir, all: true });
  for (const part of [
    /scripted/,
    /unproven/,
    /keeps tests from failing/,
    /red to green: adds, adds unequal numbers \(the worker's own\).*control held/,
    /review-1 .*revise/,
    /review-2 .*pass/,
    /Verified/,
    /Same result/,
  ]) {
    expect(all).toMatch(part);
  }
  expect(all).not.toMatch(/relay accept|may_change/);
  expect(readdirSync(dir)).toEqual([]);
});
