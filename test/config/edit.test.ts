import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { editConfig, editsBetween } from '../../src/config/edit.js';
import { readTyped } from '../../src/config/typed/read.js';
import { makeRepo } from '../support/repo.js';
import { tempDir } from '../support/temp.js';

/** Checks that the file then holds just that policy, and gives its text. */
async function edited(policy: string, change: object): Promise<string> {
  const file = join(tempDir(), 'relay.yaml');
  writeFileSync(file, `repo: ${makeRepo().dir}\nworker: claude\nreviewer: none\npolicy:\n  preset: node\n${policy}`);
  const read = () => readTyped('relay', readFileSync(file), file).value.policy;
  const before = read();
  await editConfig(file, editsBetween(before, { ...before, ...change }, ['policy']));
  expect(read()).toEqual({ ...before, ...change });
  return readFileSync(file, 'utf8');
}

test('an edit to an anchor or an alias leaves the other as it was', async () => {
  await edited('  tests: &t ["a/**"]\n  high_risk: *t\n', { tests: ['a/**', 'b/**'] });
  await edited('  tests: &t ["a/**"]\n  high_risk: *t\n', { high_risk: ['a/**', 'b/**'] });
  await edited('  known_failing: &t []\n  flaky: *t\n', { known_failing: ['a'] });
});

test('a comment stays with its item when another is replaced', async () => {
  const lint = { test: 'eslint', lint: true };
  const text = await edited('  suites:\n    - { test: old }\n    - { test: eslint, lint: true } # mine\n', {
    suites: [lint, { preset: 'mocha' }],
  });
  expect(text).toMatch(/eslint.*# mine/);
});

test("any test's name is written as that text", async () => {
  await edited('', { known_failing: ['null', '~', 'a #1', '- b: c', '*d', '“e”', 'true', '1.0', 'f, g'] });
});
