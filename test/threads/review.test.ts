import { readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { claimsIn } from '../../src/threads/claims.js';
import { makeOwner, RELAY_BIN } from '../support/owner.js';
import { scriptedAgent } from '../support/scripted.js';
import { writeFiles } from '../support/temp.js';

const review = async (owner, ...args) => {
  const { exitCode, stdout, stderr } = await owner.try('review', ...args, '--json');
  return { exitCode, stderr, ...JSON.parse(stdout || '{}') };
};

test("blockers print a fix brief, and the next run continues the branch's thread and archives it", async () => {
  const reviewer = scriptedAgent(({ fs, prompt, round, verdict }) => {
    const mended = fs.readFileSync('src/add.js', 'utf8').includes('a + b');
    return verdict(round === 1 ? { blockers: ['F1'] } : { prior: { F1: mended && prompt.includes('fault F1') } });
  });
  const owner = await makeOwner({ reviewer });
  writeFiles(owner.repo.dir, { 'src/add.js': 'exports.add = (a, b) => a * b;\n', 'src/new.js': '// new\n' });
  const state = () => [owner.repo.git('status', '--porcelain'), owner.repo.git('count-objects', '-v')];
  const before = state();

  const env = { ...owner.env, RELAY_HOME: undefined };
  const options = { cwd: join(owner.repo.dir, 'src'), env, extendEnv: false, reject: false };
  const first = await execa(process.execPath, [RELAY_BIN, 'review', '--goal', 'add() adds.'], options);
  expect(first.exitCode, first.stderr).toBe(1);
  expect(first.stdout).toMatch(/# Fix brief.*add\(\) adds.*src\/add.js:1.*fault F1.*relay review/s);
  expect(state()).toEqual(before);

  owner.repo.commit({ 'src/add.js': 'exports.add = (a, b) => a + b;\n' });
  const second = await review(owner);
  expect(second).toMatchObject({ exitCode: 0, name: 'review-1', state: 'approved', findings: [] });
  await owner.relay('verify');
});

test("an edit that keeps a file's size, made in the second in which the index was written, is reviewed", async () => {
  const reviewer = scriptedAgent(({ prompt, verdict }) => verdict({ checked: prompt.match(/^\+exports.*/m) }));
  const owner = await makeOwner({ reviewer });
  const backdate = (path) => utimesSync(join(owner.repo.dir, path), 1e9, 1e9);
  // No call can set a file's ctime.
  owner.repo.git('config', 'core.trustctime', 'false');
  backdate('src/add.js');
  owner.repo.git('update-index', '--refresh');
  writeFiles(owner.repo.dir, { 'src/add.js': 'exports.add = (a, b) => a + b;\n' });
  for (const path of ['src/add.js', '.git/index']) backdate(path);
  expect(await review(owner)).toMatchObject({ review: { checked: ['+exports.add = (a, b) => a + b;'] } });
});

test('the subject is the working tree, the index, a range or a path', async () => {
  const reviewer = scriptedAgent(({ prompt, verdict }) =>
    verdict({ checked: [...new Set(prompt.match(/MARK_\w+/g))] }),
  );
  const owner = await makeOwner({ reviewer });
  expect(await review(owner)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('no change') });
  owner.repo.commit({ 'docs/design.md': 'MARK_committed\n' });
  writeFiles(owner.repo.dir, { 'staged.txt': 'MARK_staged\n', 'untracked.txt': 'MARK_untracked\n' });
  owner.repo.git('add', 'staged.txt');

  const shown = async (...args) => (await review(owner, ...args)).review.checked;
  expect(await shown()).toEqual(['MARK_staged', 'MARK_untracked']);
  expect(await shown('--staged')).toEqual(['MARK_staged']);
  expect(await shown('HEAD~1..HEAD')).toEqual(['MARK_committed']);
  expect(await shown('docs/design.md')).toEqual(['MARK_committed']);
  expect(await review(owner, 'nothing..HEAD')).toMatchObject({ exitCode: 2 });
});

test('pasted feedback is checked claim by claim, and a pass with concerns waits for the owner', async () => {
  const reviewer = scriptedAgent(({ verdict }) => verdict({ prior: { C1: true, C2: false }, verdict: 'pass' }));
  const owner = await makeOwner({ reviewer });
  writeFiles(owner.dir, { 'feedback.md': '\uFEFF# Notes\r\n- It is slow.\r\n- It subtracts.\r\n' });
  const checked = await review(owner, 'src/add.js', '--feedback', join(owner.dir, 'feedback.md'));
  expect(checked).toMatchObject({
    exitCode: 0,
    state: 'paused',
    approved: false,
    findings: [{ claim: 'It subtracts.' }],
  });

  expect((await owner.try('thread', 'close', 'review-1', '--as', 'author')).exitCode).toBe(1);
  const closed = JSON.parse(
    await owner.relay('thread', 'close', 'review-1', '--as', 'owner', '--key', owner.key, '--json'),
  );
  expect(readFileSync(join(closed.receipt, 'thread.md'), 'utf8')).toContain('Accepted as it is.');
  await owner.relay('verify');
});

test('a claim keeps its indented lines and its code', () => {
  const claims = claimsIn('1. First\n   more\n\n```\n- code\n\n```\n\nSecond paragraph\n* Third', 1);
  expect(claims.map(({ claim }) => claim)).toEqual(['First\n   more\n```\n- code\n\n```', 'Second paragraph', 'Third']);
  expect(() => claimsIn('\n# Only a heading\n', 1)).toThrow('0 claims');
});
