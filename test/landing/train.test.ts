import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { trainProblems } from '../../src/audit/verify-train.js';
import { readPublicKey } from '../../src/evidence/keys.js';
import { commandAgent, type Owner } from '../support/owner.js';
import { FULL } from '../support/sample.js';
import { verdict } from '../support/scripted.js';
import { inStore } from '../support/watch.js';
import { auditProblems, commitOn, grant, inRuntime, job, makeShop, recordAt, specOf, stockOn } from './shop.js';

const answer = (fields: object) => `echo '${JSON.stringify(verdict(fields))}' >"$RELAY_OUTPUT"`;
/** Vetoes a train that holds the word VETO. */
const REVIEWER = commandAgent(
  `cat >/tmp/prompt; if [ "$RELAY_SPEC" = train ] && grep -q '^+VETO' /tmp/prompt; then ${answer({ blockers: ['F1'] })}
elif grep -q '^## Earlier' /tmp/prompt; then ${answer({ prior: { F1: true } })}; else ${answer({})}; fi`,
);

const HIDDEN = { checks: [{ run: 'test -f src/alpha && ! grep -qr RIVAL src # UNSEEN', hidden: true }] };

function reviewsIn(owner: Owner): number {
  return inStore(owner, (store) => {
    const ofAttempts = store.entries({ type: 'step_finished' }).filter(({ data }) => data.step.startsWith('review'));
    const trains = store.entries({ subject: 'train:checks', type: 'record_sealed' });
    return ofAttempts.length + trains.filter(({ data }) => recordAt(owner, data.path).reviewed).length;
  });
}

async function passAll(owner: Owner, specs: object[]): Promise<void> {
  await owner.relay('approve', ...specs.map((spec) => owner.drop(spec)), '--key', owner.key);
  await owner.runUntilIdle();
}

test.for(
  FULL
    ? [
        [12, 15],
        [30, 36],
      ]
    : [[12, 15]],
)('the daemon merges %i independent specs with at most %i reviews', { timeout: 600_000 }, async ([count, most]) => {
  const owner = await makeShop();
  await grant(owner, 'launch,merge');
  for (let n = 0; n < count; n += 1) owner.drop(job(`s${n}`));
  await owner.runUntilIdle();
  expect(inStore(owner, (store) => store.counts())).toEqual({ merged: count });
  expect(stockOn(owner, 'ready-for-main')).toHaveLength(count + 1);
  expect([reviewsIn(owner) > count, reviewsIn(owner) <= most]).toEqual([true, true]);
  expect(await auditProblems(owner)).toEqual([]);
});

describe('relay merge --all', () => {
  let owner: Owner;
  let merged: { exitCode: number; stdout: string; stderr: string };
  const once = (id: string, first: string, later: string) =>
    job(id, `test -f src/${id} && echo ${later} >src/${id} || echo ${first} >src/${id}`);

  beforeAll(async () => {
    owner = await makeShop({ reviewer: REVIEWER, concurrency: 1 });
    await passAll(owner, [
      job('alpha', 'echo CLAIM >src/alpha; echo full >src/stock', HIDDEN),
      job('b'),
      once('claims', 'CLAIM', 'mended'),
      job('conflicts', 'grep -q "^<<<" src/stock && echo both >src/stock || echo half >src/stock'),
      job('rival', 'echo RIVAL >src/rival'),
      once('vetoed', 'VETO', 'mended'),
      job('c'),
    ]);
    commitOn(owner, 'main', { 'src/later': 'by hand\n' });
    merged = await owner.try('merge', '--all');
  }, 300_000);

  test('lands what passes together, as the very commit that was graded and reviewed, a commit for each spec', () => {
    expect([merged.exitCode, stockOn(owner, 'ready-for-main')]).toEqual([1, ['alpha', 'b', 'c', 'later', 'stock']]);
    const { commit, evidence, work } = recordAt(owner, 'merge/b/1');
    expect([commit, work]).toEqual([owner.repo.git('rev-parse', 'ready-for-main'), specOf(owner, 'b').commit]);
    expect(recordAt(owner, evidence.replace('records/', ''))).toMatchObject({
      grade: { candidate: commit, outcome: 'passed', reason: expect.stringContaining('What is hidden passed') },
      review: { verdict: 'pass', shown: { candidate: commit } },
    });
    expect(owner.repo.git('log', '--format=%s', 'main..ready-for-main').split('\n')).toEqual([
      'Stock c',
      'Stock b',
      'Stock alpha',
    ]);
    expect(['alpha', 'b', 'c'].map((id) => specOf(owner, id).attempts)).toEqual([1, 1, 1]);
  });

  test("sends back each culprit of the tests, of another's hidden check and of the review, and stops at a rewritten conflict", () => {
    expect(specOf(owner, 'claims').seed.feedback).toMatch(/together with alpha, b, c.*one claim/s);
    expect(specOf(owner, 'rival').seed.feedback).toContain('a hidden one does not');
    expect(specOf(owner, 'vetoed').seed.findings).toMatchObject([{ id: 'F1' }]);
    expect(merged.stderr).toMatch(/conflicts is not merged\. A worker has altered/);
    expect(JSON.stringify(specOf(owner, 'rival')) + merged.stderr).not.toContain('UNSEEN');
  });

  test("merges a culprit once it is mended, but never one that still breaks a merged spec's check", async () => {
    await grant(owner, 'merge');
    await owner.runUntilIdle();
    expect(stockOn(owner, 'ready-for-main')).toEqual(['alpha', 'b', 'c', 'claims', 'later', 'stock', 'vetoed']);
    expect(specOf(owner, 'rival')).toMatchObject({
      state: 'blocked',
      reason: expect.stringContaining('its 3 revisions'),
    });
    expect(owner.evidence('rival/2/round-1/prompt.md')).not.toContain('UNSEEN');
  });

  test('holds a revised culprit to that check, until the check fails on the base too', async () => {
    rmSync(join(owner.home, 'grants/merge.grant'));
    await owner.relay('revise', 'rival', 'Try once more.', '--key', owner.key);
    await owner.runUntilIdle();
    expect((await owner.try('merge', 'rival')).stderr).toContain('It fails together with alpha');
    await owner.relay('revise', 'rival', 'And again.', '--key', owner.key);
    await owner.runUntilIdle();
    expect(owner.evidence(`rival/${specOf(owner, 'rival').attempts}/round-1/prompt.md`)).toContain(
      'together with alpha',
    );
    commitOn(owner, 'ready-for-main', { 'src/mine': 'RIVAL\n' });
    await owner.relay('merge', 'rival');
    expect(stockOn(owner, 'ready-for-main')).toContain('rival');
  });

  test('leaves a record that verifies, and whose verdict is worked out again', async () => {
    expect(await auditProblems(owner)).toEqual([]);
    const record = JSON.parse(readFileSync(join(owner.home, 'records/train/checks/1/record.json'), 'utf8'));
    const problemsWith = (change: object) =>
      inRuntime(owner, ({ home, repository }) =>
        trainProblems(
          home,
          { ...record, details: { ...record.details, ...change } },
          { key: readPublicKey(home.evidencePub) },
          async () => repository,
        ),
      );
    const { grade, train } = record.details;
    expect(await problemsWith({})).toEqual([]);
    expect(await problemsWith({ verdict: 'passed' })).toEqual([expect.stringContaining('its grade does not give')]);
    expect((await problemsWith({ verdict: 'passed', grade: { ...grade, outcome: 'passed' } })).join()).toContain(
      'The outcome of grading',
    );
    expect((await problemsWith({ train: { ...train, members: train.members.toReversed() } })).join()).toContain(
      "not its specs' changes",
    );
  });
});

test('a train that gets no verdict is a need, and holds up no other work', async () => {
  const reviewer = commandAgent(`[ "$RELAY_SPEC" = train ] || ${answer({})}`);
  const owner = await makeShop({ reviewer, concurrency: 1 });
  await passAll(owner, [job('a'), job('b')]);
  await grant(owner, 'merge');
  await owner.runUntilIdle();
  const stuck = ['spec:a', 'spec:b'].map((subject) => ({ subject, commands: ['relay merge --all'] }));
  expect(await owner.needs()).toMatchObject(stuck);
  await passAll(owner, [job('later')]);
  expect([stockOn(owner, 'ready-for-main'), await owner.needs()]).toMatchObject([['later', 'stock'], stuck]);
});

test('a base that fails its tests is a need, for which no spec is sent back', async () => {
  const owner = await makeShop({ concurrency: 1 });
  await passAll(owner, [job('a'), job('b')]);
  commitOn(owner, 'main', { 'src/one': 'CLAIM\n', 'src/two': 'CLAIM\n' });
  expect(await owner.try('merge', '--all')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/main fails without any of this work.*one claim/),
  });
  await grant(owner, 'merge');
  await owner.runUntilIdle();
  const detail = expect.stringContaining('fails without any of this work');
  expect(await owner.needs()).toMatchObject([{ detail }, { detail }]);

  commitOn(owner, 'main', { 'src/two': 'two\n' });
  await owner.runUntilIdle();
  expect(['a', 'b'].map((id) => specOf(owner, id))).toMatchObject(Array(2).fill({ state: 'merged', attempts: 1 }));
  expect(await auditProblems(owner)).toEqual([]);
});

test("a train fails where one change keeps another's proving test from running", async () => {
  const policy = {
    test: 'n=0; for t in test/*.sh; do grep -qx "$t" src/off 2>/dev/null && continue; n=$((n+1)); sh $t && echo "ok $n - $t" || { echo "not ok $n - $t"; s=1; }; done >"$RELAY_REPORT"; echo 1..$n >>"$RELAY_REPORT"; exit ${s:-0}',
    ...{ report: 'tap', tests: ['test/**'], control: 'none', mutation_time: 'none' },
  };
  const owner = await makeShop({ policy, concurrency: 1 });
  commitOn(owner, 'main', { 'test/run.sh': 'true\n' });
  await passAll(owner, [
    job('proven', 'echo 1 >src/proven; echo "test -f src/proven" >test/proven.sh', { scope: ['src/**', 'test/**'] }),
    job('mutes', 'echo test/proven.sh >src/off', { proof: 'none' }),
  ]);
  const { stderr } = await owner.try('merge', 'proven', 'mutes');
  expect(specOf(owner, 'mutes').seed?.feedback, stderr).toContain('no longer run: test/proven.sh');
  expect(stockOn(owner, 'ready-for-main')).toEqual(['proven', 'stock']);
});
