import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { makeKey, makeOwner } from '../support/owner.js';
import { scriptedAgent, verdict } from '../support/scripted.js';
import { writeFiles } from '../support/temp.js';

const fix = (more = {}) => ({
  kind: 'fix',
  text: 'Done.',
  verified: { ran: ['node --test'] },
  next: { task: 'Review it.', acceptance: ['It adds.'] },
  ...more,
});
const judged = (given = {}) => ({ kind: 'review', review: verdict(given) });
const disposing = (action) => fix({ dispositions: [{ finding: 'F1', action, note: 'See the code.' }] });

/** Every call is a process of its own. */
async function twoSeats(config = {}) {
  const owner = await makeOwner(config);
  owner.repo.git('switch', '-qc', 'work');
  await owner.relay('thread', 'new', 't', '--as', 'maker', '--goal', 'add() adds.');
  await owner.relay('thread', 'join', 't', '--as', 'judge');
  const thread = (command, ...args) => owner.try('thread', command, 't', ...args);
  const turn = (as, content) => {
    const file = join(owner.dir, `${randomUUID()}.yaml`);
    writeFileSync(file, stringify(content));
    return thread('turn', '--as', as, '--file', file);
  };
  const status = async () => JSON.parse((await thread('status', '--json')).stdout);
  return { owner, thread, turn, status };
}

const done = { exitCode: 0 };
const refused = (exitCode, text) => ({ exitCode, stderr: expect.stringContaining(text) });

test('two processes complete a thread, and of two that race for a turn exactly one is stored', async () => {
  const { owner, thread, turn, status } = await twoSeats();
  const waiting = thread('wait', '--as', 'judge');
  expect(await turn('judge', judged())).toMatchObject(refused(1, 'not your turn'));
  writeFiles(owner.repo.dir, { 'PLAN.md': 'Use plus.\n' });
  expect(await turn('maker', fix({ kind: 'plan' }))).toMatchObject(refused(1, 'uncommitted'));
  owner.repo.commit({});
  expect(await turn('maker', fix({ kind: 'plan' }))).toMatchObject(done);
  expect(await waiting).toMatchObject(done);
  expect(await thread('wait', '--as', 'maker', '--timeout', '1s')).toMatchObject({ exitCode: 4 });

  const race = await Promise.all([1, 2, 3].map(() => turn('judge', judged({ blockers: ['F1'] }))));
  expect(race.map(({ exitCode }) => exitCode).sort()).toEqual([0, 1, 1]);
  expect(await status()).toMatchObject({ turns: 2, turn: 'producer' });
  expect((await thread('show')).stdout).toMatch(/^# Thread t: it is the producer's turn \(maker\).*finding: F1/s);
  expect(await thread('close', '--as', 'maker')).toMatchObject(refused(1, 'no pass'));

  expect(await turn('maker', disposing('implemented'))).toMatchObject(refused(2, 'F1'));
  const commit = owner.repo.commit({ 'src/add.js': 'exports.add = (a, b) => a + b;\n' });
  expect(await turn('maker', fix())).toMatchObject(refused(2, 'F1'));
  expect(await turn('maker', disposing('implemented'))).toMatchObject(done);
  writeFiles(owner.repo.dir, { 'src/meddled.js': '' });
  expect(await turn('judge', judged({ prior: { F1: true } }))).toMatchObject(refused(1, 'may not change'));
  rmSync(join(owner.repo.dir, 'src/meddled.js'));
  expect(await turn('judge', judged())).toMatchObject(refused(2, 'F1'));
  expect(await turn('judge', judged({ prior: { F1: true } }))).toMatchObject(done);

  expect(await thread('close', '--as', 'maker')).toMatchObject(done);
  const closed = await status();
  expect(closed).toMatchObject({ state: 'approved', approved: true, commit });
  expect(await thread('wait', '--as', 'judge')).toMatchObject({ exitCode: 6 });
  await owner.relay('verify');

  owner.repo.commit({ 'src/later.js': '' });
  expect((await status()).approved).toBe(false);
  writeFiles(closed.receipt, { 'thread.md': 'Something else.' });
  expect(await owner.try('verify')).toMatchObject({ exitCode: 1 });
});

test('empty turns and secrets are refused, and a mistake is corrected by a new turn', async () => {
  const { owner, thread, turn, status } = await twoSeats();
  const say = (...args) => thread('turn', '--as', 'maker', '--kind', ...args);
  expect(await say('note', '--text', ' ')).toMatchObject(refused(2, 'no text'));
  expect(await say('note', '--text', `Use ghp_${'a1B2c3'.repeat(6)} to push.`)).toMatchObject(refused(1, 'secret'));
  owner.repo.commit({ 'src/one.js': '' });
  expect(await turn('maker', { kind: 'fix', text: 'Done.' })).toMatchObject(refused(2, 'verified'));
  expect(await say('note', '--text', 'It is 5.')).toMatchObject(done);
  expect(await say('correction', '--corrects', '1', '--text', 'It is 4.')).toMatchObject(done);
  expect(await status()).toMatchObject({ turns: 2, turn: 'producer' });
  expect((await thread('show')).stdout).toMatch(/It is 5.*It is 4/s);
});

test("a question or a blocker declined twice waits for the owner, whose decision needs the owner's key", async () => {
  const { owner, thread, turn, status } = await twoSeats({ limits: { review_rounds: 5 } });
  const decide = (key, ...args) => thread('turn', '--kind', 'decision', '--text', 'As I say.', '--key', key, ...args);
  expect(await turn('maker', { kind: 'question', text: 'Plus or minus?' })).toMatchObject(done);
  expect(await thread('wait', '--as', 'maker')).toMatchObject({ exitCode: 5 });
  expect(await owner.needs()).toMatchObject([
    { code: 'thread_question', detail: expect.stringContaining('Plus or minus?') },
  ]);
  expect(await decide(makeKey())).toMatchObject(refused(1, 'not written'));
  expect(await decide(owner.key)).toMatchObject(done);

  owner.repo.commit({ 'src/one.js': '' });
  await turn('maker', fix());
  await turn('judge', judged({ blockers: ['F1'] }));
  for (const _ of [1, 2]) {
    expect(await turn('maker', disposing('declined'))).toMatchObject(done);
    expect(await turn('judge', judged({ prior: { F1: false } }))).toMatchObject(done);
  }
  expect(await status()).toMatchObject({ state: 'escalated', reason: expect.stringContaining('twice declined') });
  expect(await turn('maker', disposing('declined'))).toMatchObject(refused(1, 'waits for the owner'));
  expect(await decide(owner.key, '--closes', 'F1', '--swap')).toMatchObject(done);
  expect(await status()).toMatchObject({ state: 'open', findings: [], seats: { producer: { name: 'judge' } } });
});

test('Relay drives both seats, up to the cap on rounds', async () => {
  const worker = scriptedAgent(({ fs, round }) => {
    fs.writeFileSync('src/add.js', `// round ${round}\n`);
    return { status: 'done', dispositions: round > 1 ? [{ finding: 'F1', action: 'implemented' }] : [] };
  });
  const reviewer = scriptedAgent(({ env, round, verdict }) =>
    verdict(round === 1 ? { blockers: ['F1'] } : { prior: { F1: env.RELAY_THREAD === 'mended' } }),
  );
  const owner = await makeOwner({ worker, reviewer, limits: { review_rounds: 2 } });
  for (const name of ['mended', 'endless'])
    await owner.relay('thread', 'new', name, '--drive', 'both', '--goal', 'Add.');
  const posing = await owner.try(
    'thread',
    'turn',
    'mended',
    '--as',
    'relay-worker',
    '--kind',
    'note',
    '--text',
    'Mine.',
  );
  expect(posing).toMatchObject(refused(1, 'Only Relay takes the turns'));
  await owner.relay('thread', 'wait', 'mended');
  expect(await owner.needs()).toContainEqual(
    expect.objectContaining({ code: 'thread_passed', subject: 'thread:mended' }),
  );
  expect(owner.repo.git('show', 'relay-thread/mended:src/add.js')).toBe('// round 2');
  await owner.relay('thread', 'close', 'mended', '--as', 'owner');

  await owner.runUntilIdle();
  const endless = await owner.try('thread', 'wait', 'endless');
  expect(endless).toMatchObject({ exitCode: 5, stdout: expect.stringContaining('After 2 rounds') });
  await owner.relay('verify');
});
