import { chmodSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openHome } from '../../src/config/home.js';
import { withRuntime } from '../../src/jobs/runtime.js';
import { commandAgent, makeOwner } from '../support/owner.js';
import { FIX_ADD } from '../support/repo.js';
import { FULL } from '../support/sample.js';
import { scriptedAgent } from '../support/scripted.js';
import { tempDir } from '../support/temp.js';
import { journalOf, processesWith, startDaemon, untilLogged } from '../support/watch.js';

const worker = scriptedAgent(({ round, sh }) => {
  console.log('WORKER RAN');
  sh(round === 1 ? "sed -i 's/a - b/a * b/' src/add.js" : "sed -i 's/a [*] b/a + b/' src/add.js");
  return { status: 'done', dispositions: round === 1 ? [] : [{ finding: 'F1', action: 'implemented' }] };
});
const reviewer = scriptedAgent(({ round, verdict }) =>
  verdict(round === 1 ? { blockers: ['F1'] } : { prior: { F1: true } }),
);

async function sandboxesOf(owner) {
  const found = [];
  await withRuntime(openHome(owner.home), ({ driver }) => driver.reap((label) => found.push(label) && 'leave'));
  return found;
}

test('a kill in any step of an attempt loses nothing and doubles nothing', {
  timeout: 20 * 60_000,
}, async () => {
  const owner = await makeOwner({ worker, reviewer });
  await owner.relay('grant', 'all', '--scope', '**', '--risk', 'low', '--gates', 'launch', '--key', owner.key);
  owner.drop({ id: 'clean' });
  await owner.runUntilIdle();
  // The kill points are whatever an undisturbed attempt journals, so a new step is covered by itself.
  const entries = journalOf(owner, 'clean');
  const stepsOf = (journal) => journal.filter(({ type }) => type === 'step_finished').map(({ data }) => data.step);
  expect(stepsOf(entries)).toEqual(expect.arrayContaining(['prepare', 'work-2', 'review-2', 'deliver']));

  for (const [index, { type, data }] of entries.entries()) {
    // Just after a step has finished is the same state as just before the next entry.
    for (const when of type === 'step_finished' ? ['before'] : ['before', 'after']) {
      // Every step is killed with its work done and unrecorded. Starting one is the same for all, so it is sampled.
      if (!FULL && type === 'step_started' && data.step !== 'work-2') continue;
      const id = `${when}-${index + 1}`;
      const where = `${when} ${type} ${data.step ?? ''}`;
      const nth = entries.slice(0, index + 1).filter((entry) => entry.type === type).length;
      owner.drop({ id });
      expect((await owner.killedAt(`${when} ${nth} ${type}`, 'daemon', '--until-idle')).signal, where).toBe('SIGKILL');
      const acknowledged = journalOf(owner, id);
      expect(acknowledged.length, where).toBe(when === 'before' ? index : index + 1);

      await owner.runUntilIdle();
      const journal = journalOf(owner, id);
      expect(journal.slice(0, acknowledged.length), where).toEqual(acknowledged);
      expect(stepsOf(journal), where).toEqual(stepsOf(entries));
      expect(
        journal.filter((entry) => entry.type === 'attempt_finished').map((entry) => entry.data.outcome),
        where,
      ).toEqual(['passed']);
      for (const round of [1, 2]) {
        const runs = owner.evidence(`${id}/1/round-${round}/transcript.log`).split('WORKER RAN').length - 1;
        expect(runs, where).toBe(where === `before step_finished work-${round}` ? 2 : 1);
      }
      expect(owner.repo.git('show', `relay/${id}:src/add.js`), where).toContain('a + b');
      expect(owner.repo.git('reflog', `relay/${id}`).split('\n'), where).toHaveLength(1);
      expect(await sandboxesOf(owner), where).toEqual([]);
    }
  }
  await owner.relay('verify');
});

test('a worker that died with the daemon goes on in its own worktree, and uses up no attempt', async () => {
  const marker = `77${process.pid}`;
  const run = `if [ -f "$HOME/begun" ]; then echo "FOUND $(cat src/note.txt)"; ${FIX_ADD}; else echo kept >src/note.txt; touch "$HOME/begun"; echo WAITING; sleep ${marker}; fi`;
  const owner = await makeOwner({ worker: commandAgent(run), limits: { attempts: 1 } });
  await owner.approve();
  const daemon = startDaemon(owner);
  await untilLogged(owner, 'fix-add/1/round-1/transcript.log', 'WAITING');
  expect(processesWith(marker)).not.toEqual([]);
  daemon.process.kill('SIGKILL');
  await daemon.process;
  expect((await owner.status()).state).not.toBe('passed');

  await owner.runUntilIdle();
  expect(await owner.status()).toMatchObject({ state: 'passed', attempts: 1 });
  expect(owner.evidence('fix-add/1/round-1/transcript.log')).toContain('FOUND kept');
  expect(processesWith(marker)).toEqual([]);
});

test('work that is done again, since its workspace was lost, is never taken half done', async () => {
  const mount = tempDir();
  chmodSync(mount, 0o755);
  const slow = `[ -f src/note ] || { ${FIX_ADD}; echo half >src/note; echo WAITING; sleep 3600; }; echo whole >src/note`;
  const worker = commandAgent(`if [ -e ${mount}/slow ]; then ${slow}; else ${FIX_ADD}; fi`);
  const owner = await makeOwner({ worker, sandbox: { mounts: [mount] } });
  await owner.approve();
  await owner.killedAt('after 3 step_finished', 'daemon', '--until-idle');
  expect(journalOf(owner).at(-1).data.step).toBe('work-1');
  await withRuntime(openHome(owner.home), ({ driver }) => driver.reap(() => 'destroy'));

  writeFileSync(`${mount}/slow`, '');
  const daemon = startDaemon(owner);
  await untilLogged(owner, 'fix-add/1/round-1/transcript.log', 'WAITING');
  daemon.process.kill('SIGKILL');
  await daemon.process;

  await owner.runUntilIdle();
  expect(owner.repo.git('show', 'relay/fix-add:src/note')).toBe('whole');
  expect(await sandboxesOf(owner)).toEqual([]);
});

test('interruptions have their own cap, which ends in blocked', async () => {
  const owner = await makeOwner({ limits: { interruptions: 1 } });
  await owner.approve();
  for (const _ of [1, 2])
    expect((await owner.killedAt('after 1 step_started', 'daemon', '--until-idle')).signal).toBe('SIGKILL');
  await owner.runUntilIdle();
  expect(await owner.status()).toMatchObject({
    state: 'blocked',
    reason: expect.stringContaining('limits.interruptions'),
  });
  expect(owner.result().outcome).toBe('interrupted');
  await owner.relay('verify');
});
