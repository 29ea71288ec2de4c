import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import { attemptJob } from '../../src/attempt/job.js';
import { refreshInbox } from '../../src/daemon/inbox.js';
import { runJob } from '../../src/jobs/run-job.js';
import { Stopped } from '../../src/jobs/stop.js';
import { auditProblems, commitOn, grant, inRuntime, job, makeShop, specOf, stockOn } from '../landing/shop.js';
import { commandAgent, makeKey, type Owner, RELAY_BIN } from '../support/owner.js';
import { verdict } from '../support/scripted.js';
import { inStore, startDaemon, untilLogged, untilState } from '../support/watch.js';

/** Runs the last line that starts with RUN: the owner's latest feedback, or else the spec's. */
const WORKER = commandAgent(
  "cat >/tmp/prompt; { sed -n 's/^RUN //p' /tmp/prompt; sed -n 's/^NOW //p' /tmp/prompt; } | tail -n 1 | sh",
);
const FAILS = 'echo CLAIM | tee src/one >src/two';
const outcomesOf = (owner: Owner, id: string) =>
  Array.from({ length: specOf(owner, id).attempts }, (_, index) => owner.result(`${id}/${index + 1}`).outcome);
const signerLine = (key: string) => `other@example.com ${readFileSync(`${key}.pub`, 'utf8')}`;
const fileIn = (owner: Owner, id: string, path: string) => owner.repo.git('show', `relay/${id}:${path}`);

describe('after a night', () => {
  let owner: Owner;
  const revise = (id: string, ...args: string[]) => owner.try('revise', id, ...args, '--key', owner.key);

  beforeAll(async () => {
    owner = await makeShop({ worker: WORKER, limits: { attempts: 2 } });
    const asks = `echo draft >src/asks; echo '{"status":"blocked","question":"Which?"}' >$RELAY_OUTPUT`;
    const specs = [
      job('passes', String.raw`printf 'first\r\n\033[2J\n' >src/passes`, {
        tests: [{ path: 'test/UNSEEN', content: 'x', hidden: true }],
        checks: [{ run: 'test -f src/passes' }],
      }),
      job('asks', asks),
      job('goes-on', `[ $RELAY_ATTEMPT = 1 ] && { ${FAILS}; echo most >src/most; } || rm src/two`),
      job(
        'cheats',
        `[ $RELAY_ATTEMPT = 1 ] && { ${FAILS}; echo 'echo 1..0' >test/run.sh; } || echo honest >src/honest`,
        { scope: ['src/**', 'test/**'] },
      ),
      job('repeats', `${FAILS}; echo $RELAY_ATTEMPT >>src/tries`),
      job('by-hand'),
      job('tampers', `${FAILS}; echo 'exit 0' >test/run.sh`, { scope: ['src/**', 'test/**'] }),
    ];
    await owner.relay('approve', ...specs.map((spec) => owner.drop(spec)), '--key', owner.key);
    await owner.runUntilIdle();
  }, 300_000);

  test('a retry after failed tests goes on from the work, with the failure', () => {
    expect([outcomesOf(owner, 'goes-on'), stockOn(owner, 'relay/goes-on')]).toEqual([
      ['tests_failed', 'passed'],
      ['most', 'one', 'stock'],
    ]);
    expect(owner.evidence('goes-on/2/round-1/prompt.md')).toMatch(/already holds work.*one claim/s);
  });

  test('but not from work that cheated, nor from work that failed the same way twice', async () => {
    expect([outcomesOf(owner, 'cheats'), stockOn(owner, 'relay/cheats')]).toEqual([
      ['tests_failed', 'passed'],
      ['honest', 'stock'],
    ]);
    expect(await owner.relay('diff', 'repeats')).toContain('+1\n+2');
    expect(specOf(owner, 'repeats')).toMatchObject({ state: 'failed', seed: null });
  });

  test("diff shows an attempt's change, or what differs between two, as text", async () => {
    const patch = await owner.relay('diff', 'passes');
    expect([patch.includes('+first\r\n'), patch.includes('\u001b')]).toEqual([true, false]);
    const between = await owner.relay('diff', 'goes-on/1', 'goes-on/2');
    expect(between.match(/^diff .*/gm)).toEqual(['diff --git a/src/two b/src/two']);
    expect((await owner.try('diff', 'passes')).stderr).toContain('do not apply this');
    expect(await owner.try('diff', 'asks')).toMatchObject({ stdout: expect.stringContaining('+draft'), stderr: '' });
    const paged = await owner.onTerminal(['diff', 'asks'], {
      env: { ...owner.env, GIT_PAGER: 'sed s/^/paged:/' },
      stdin: 'ignore',
    });
    expect(paged.stdout).toMatch(/paged:.*\+draft/);
    expect(await owner.try('diff', 'passes/9')).toMatchObject({ exitCode: 2 });
  });

  test('shell has the tree as it was graded, passes on input and status, and changes no evidence', async () => {
    const shell = (args: string[], input = '') =>
      execa(process.execPath, [RELAY_BIN, 'shell', ...args], {
        env: owner.env,
        extendEnv: false,
        input,
        reject: false,
      });
    const piped = await shell(
      ['tampers/1', '--', 'cat; test -t 0 || echo no terminal; cat src/one test/run.sh; rm -r src; exit 7'],
      'typed\n',
    );
    expect(piped).toMatchObject({
      exitCode: 7,
      stdout: expect.stringMatching(/^typed\nno terminal\nCLAIM\necho 1\.\.1/),
    });
    expect((await shell(['passes', '--', 'ls', 'test'])).stdout).toBe('run.sh');
    expect((await shell(['passes', '--hidden'], 'ls test\n')).stdout).toContain('UNSEEN');
    const input = 'test -t 0 && test -t 1 && echo "on $(tty) with $(cat src/one)"; exit 3\n';
    const typed = await owner.onTerminal(['shell', 'tampers/1'], { input, reject: false });
    expect(typed).toMatchObject({ exitCode: 3, stdout: expect.stringMatching(/on \/dev\/pts\/\d+ with CLAIM/) });
    expect(await auditProblems(owner)).toEqual([]);
  });

  test('feedback needs a listed key, something to say, and a spec that may run', async () => {
    const before = specOf(owner, 'passes');
    expect(await owner.try('revise', 'passes', 'Change it.', '--key', makeKey())).toMatchObject({ exitCode: 1 });
    for (const args of [[' '], ['x'.repeat(32_001)], ['src/stock'], ['Text', '--file', 'src/stock'], []])
      expect(await revise('passes', ...args)).toMatchObject({ exitCode: 2 });
    expect(specOf(owner, 'passes')).toEqual(before);
  });

  test('revise has a worker go on from passed, blocked and failed work, and the reviewer is shown the feedback', async () => {
    const notes = join(owner.dir, 'notes');
    writeFileSync(notes, '\ufeffPlease:\r\nNOW echo more >>src/asks\r\n');
    await revise('passes', 'NOW echo second >>src/passes');
    expect(await revise('asks', '--file', notes)).toMatchObject({ exitCode: 0 });
    owner.env.EDITOR = "sed -i '1i NOW rm src/two'";
    await revise('repeats');
    await revise('goes-on', `${'改'.repeat(100)}\nNOW echo wider >elsewhere`);
    await owner.runUntilIdle();

    expect(fileIn(owner, 'passes', 'src/passes')).toMatch(/first.*second/s);
    expect([fileIn(owner, 'asks', 'src/asks'), fileIn(owner, 'repeats', 'src/tries')]).toEqual(['draft\nmore', '1\n2']);
    expect(owner.evidence('passes/2/round-1/review/run-1/prompt.md')).toMatch(/The owner's feedback.*echo second/s);
    expect(await owner.relay('show', 'passes')).toMatch(/Feedback +NOW echo second/);
    expect(owner.result('goes-on/3').outcome).toBe('scope');
    expect(await auditProblems(owner)).toEqual([]);
  });

  test('revise goes on from the work that diff shows, also where that attempt began with older work', async () => {
    expect(specOf(owner, 'goes-on')).toMatchObject({ state: 'failed', seed: { kind: 'feedback' } });
    expect(await owner.relay('diff', 'goes-on')).toContain('+wider');
    await revise('goes-on', 'NOW mv elsewhere src/moved');
    await owner.runUntilIdle();
    expect(fileIn(owner, 'goes-on', 'src/moved')).toBe('wider');
  });

  test("take puts work on a branch, and submit keeps the owner's name and message", async () => {
    expect(await owner.relay('take', 'tampers/1')).toContain('is on tampers');
    for (const branch of ['main', 'relay/x', 'tampers'])
      expect((await owner.try('take', 'passes', '--branch', branch)).exitCode).not.toBe(0);
    owner.repo.git('switch', '-q', 'tampers');
    owner.repo.git('checkout', 'main', '--', 'test');
    owner.repo.commit({ 'src/two': 'two\n' }, 'Claim it once\n\nFixes #1.\n\nSigned-off-by: Owner');
    await owner.relay('submit', 'tampers');
    const made = owner.repo.git('log', '--format=%an <%ae>|%cn|%B', 'main..relay/tampers');
    expect(made).toMatch(
      /^Owner <owner@example.com>\|Relay\|Claim it once\n\nFixes #1\..*\n\nSigned-off-by: Owner\nRelay-Spec: tampers\nRelay-Agent: command$/s,
    );
    expect(made.match(/Relay-Spec/g)).toHaveLength(1);
  });

  test("a commit that the owner adds to the spec's branch is offered for submitting", async () => {
    owner.repo.git('switch', '-q', 'relay/by-hand');
    owner.repo.commit({ 'src/added': '' }, 'Add to it');
    expect((await revise('by-hand', 'More.')).stderr).toContain('relay submit by-hand');
    const [submit] = (await owner.needs()).find(({ subject }) => subject === 'spec:by-hand').commands;
    await expect(owner.paste(submit)).rejects.toThrow('relay/by-hand is checked out');
    owner.repo.git('switch', '-q', 'main');
    await owner.paste(`${submit} && relay merge by-hand`);
    expect(stockOn(owner, 'ready-for-main')).toEqual(['added', 'by-hand', 'stock']);
  });

  test("work from the base does not take the place of the owner's commit that was submitted and failed", async () => {
    await owner.relay('run', owner.drop(job('kept')), '--key', owner.key);
    const mine = commitOn(owner, 'relay/kept', { 'out-of-scope': '' });
    expect((await owner.try('submit', 'kept')).exitCode).toBe(1);
    await owner.relay('retry', 'kept');
    await owner.runUntilIdle();
    expect([outcomesOf(owner, 'kept'), owner.repo.git('rev-parse', 'relay/kept')]).toEqual([
      ['passed', 'scope', 'blocked'],
      mine,
    ]);
  });
});

describe('feedback on a running spec', () => {
  test('interrupts its worker, which goes on in the same worktree', async () => {
    const owner = await makeShop({ worker: WORKER });
    await owner.approve(job('a', 'echo begun >src/a; echo WAITING; sleep 600'));
    startDaemon(owner);
    await untilLogged(owner, 'a/1/round-1/transcript.log', 'WAITING');
    const late = makeKey();
    appendFileSync(join(owner.home, 'allowed_signers'), signerLine(late));
    const refused = await owner.try('revise', 'a', 'NOW echo lost >>src/a', '--key', late);
    expect([refused.exitCode, refused.stderr]).toEqual([1, expect.stringContaining('when that attempt began')]);
    await owner.relay('revise', 'a', 'NOW echo steered >>src/a', '--key', owner.key);
    expect(await untilState(owner, 'passed', 'a')).toMatchObject({ attempts: 1 });
    expect(fileIn(owner, 'a', 'src/a')).toBe('begun\nsteered');
    expect(owner.result('a/1').rounds[0].feedback).toMatchObject([{ text: 'NOW echo steered >>src/a' }]);
    expect(owner.evidence('a/1/round-1/review/run-1/prompt.md')).toContain('echo steered');
    expect(await auditProblems(owner)).toEqual([]);
  });

  test('ends a review of the work as it was, and needs no key under a grant', async () => {
    const reviewer = commandAgent(
      `grep -q "owner's feedback" || { echo WAITING; sleep 600; }; echo '${JSON.stringify(verdict())}' >"$RELAY_OUTPUT"`,
    );
    const owner = await makeShop({ worker: WORKER, reviewer, limits: { attempts: 1 } });
    await grant(owner, 'launch');
    owner.drop(job('a'));
    startDaemon(owner);
    await untilLogged(owner, 'a/1/round-1/review/run-1/transcript.log', 'WAITING');
    await owner.relay('revise', 'a', 'NOW echo steered >>src/a');
    await untilState(owner, 'passed', 'a');
    expect([outcomesOf(owner, 'a'), fileIn(owner, 'a', 'src/a')]).toEqual([['interrupted', 'passed'], 'a\nsteered']);
    expect(await auditProblems(owner)).toEqual([]);
  });
});

test('an approval shows and signs the feedback that was given under a grant', async () => {
  const owner = await makeShop({ worker: WORKER });
  const granted = await grant(owner, 'launch');
  owner.drop(job('a'));
  await owner.runUntilIdle();
  await owner.relay('revise', 'a', 'NOW echo more >>src/a');
  rmSync(granted);
  expect((await owner.try('run', 'a', '--key', owner.key)).stderr).toMatch(/feedback +NOW echo more/);
  expect([fileIn(owner, 'a', 'src/a'), await auditProblems(owner)]).toEqual(['a\nmore', []]);
});

test('feedback that is unsigned, or whose signer is gone, reaches no agent and holds its spec until it is signed', async () => {
  const owner = await makeShop({ worker: WORKER });
  const ids = ['unsigned', 'orphaned'];
  for (const id of ids) await owner.approve(job(id));
  await owner.runUntilIdle();
  const signers = join(owner.home, 'allowed_signers');
  const [before, other] = [readFileSync(signers), makeKey()];
  appendFileSync(signers, signerLine(other));
  await owner.relay('revise', 'orphaned', 'NOW echo more >src/more', '--key', other);
  writeFileSync(signers, before);
  // As a grant leaves it, or a program without the owner's key.
  inStore(owner, (store) => store.apply('unsigned', { type: 'revised', text: 'NOW echo more >src/more' }));
  await owner.runUntilIdle();
  const held = { state: 'unapproved', attempts: 1, reason: expect.stringContaining('feedback has no valid signature') };
  expect(ids.map((id) => specOf(owner, id))).toMatchObject([held, held]);

  await owner.relay('approve', ...ids, '--key', owner.key);
  await owner.runUntilIdle();
  expect(ids.map((id) => fileIn(owner, id, 'src/more'))).toEqual(['more', 'more']);
  expect(await auditProblems(owner)).toEqual([]);
});

test('an edit to a doctest that no suite runs is no cheat, so a retry goes on from the work', async () => {
  const owner = await makeShop({ worker: WORKER, limits: { attempts: 2 } });
  owner.repo.commit({ 'src/shop.py': '"""\n>>> 1\n2\n"""\n' });
  await owner.approve(job('a', `[ $RELAY_ATTEMPT = 1 ] && { ${FAILS}; sed -i s/2/1/ src/shop.py; } || rm src/two`));
  await owner.runUntilIdle();
  expect(owner.result('a/1').rounds[0].grade.test_changes.restored).toEqual(['src/shop.py']);
  expect(outcomesOf(owner, 'a')).toEqual(['tests_failed', 'passed']);
  expect(fileIn(owner, 'a', 'src/shop.py')).toContain('>>> 1\n1');
});

test('work that a timeout cuts off is kept for the next attempt, unless the owner asks for a fresh one', async () => {
  const owner = await makeShop({ limits: { attempts: 1 } });
  const script = 'echo $RELAY_ATTEMPT >>src/tries; [ $RELAY_ATTEMPT != 1 ] || { echo WAITING; sleep 600; }';
  for (const id of ['kept', 'fresh']) {
    await owner.approve(job(id, script));
    // The deadline comes once the worker is at work, however slow the machine.
    await inRuntime(owner, async (runtime) => {
      await refreshInbox(runtime);
      const [attempt, deadline] = [attemptJob(runtime, id), new AbortController()];
      const run = (context) => attempt.run({ ...context, signal: deadline.signal });
      const running = runJob(runtime, { ...attempt, run }, { signal: new AbortController().signal });
      await untilLogged(owner, `${id}/1/round-1/transcript.log`, 'WAITING');
      deadline.abort(new Stopped({ cause: 'timeout', reason: 'It ran too long.' }));
      await running;
    });
  }
  await owner.relay('retry', 'kept');
  await owner.relay('retry', 'fresh', '--fresh');
  await owner.runUntilIdle();
  expect(outcomesOf(owner, 'kept')).toEqual(['timeout', 'passed']);
  expect(['kept', 'fresh'].map((id) => fileIn(owner, id, 'src/tries'))).toEqual(['1\n2', '2']);
  expect(owner.evidence('kept/2/round-1/prompt.md')).toContain('It was cut off. It ran too long.');
});
