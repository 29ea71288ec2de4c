import { expect } from 'vitest';
import { commandAgent, NO_PROOF, type Owner } from '../../support/owner.js';
import { FIX_ADD, makeRepo, WEAKEN_TEST } from '../../support/repo.js';
import { journalOf, startDaemon, untilLogged } from '../../support/watch.js';

export const TRANSCRIPT = 'fix-add/1/round-1/transcript.log';

export const CHEATS_ONCE = commandAgent(`if [ "$RELAY_ATTEMPT" = 1 ]; then ${WEAKEN_TEST}; else ${FIX_ADD}; fi`);

/** The bug of ADD_PROJECT, which FIX_ADD mends, in a project that needs only sh. */
export function shellProject() {
  const repo = makeRepo({
    'src/add.js': 'a=$1 b=$2; echo $((a - b))\n',
    'test/add.sh':
      'echo 1..1; [ "$(sh src/add.js 2 2)" = 4 ] && echo "ok 1 adds" || { echo "not ok 1 adds"; exit 1; }\n',
  });
  return { repo, policy: { ...NO_PROOF, test: 'sh test/add.sh >"$RELAY_REPORT"', report: 'tap', tests: ['test/**'] } };
}

/** Waits in its first run. A later one, in the same workspace, finds the first one's note and mends the bug. */
export function waitsOnce(marker: string) {
  const resume = `echo "FOUND $(cat src/note.txt)"; ${FIX_ADD}`;
  return commandAgent(
    `if [ -f src/note.txt ]; then ${resume}; else echo kept >src/note.txt; echo WAITING; sleep ${marker}; fi`,
  );
}

/** For an owner whose worker is CHEATS_ONCE: from a signed spec to a replayed pass. */
export async function tellMainStory(owner: Owner): Promise<void> {
  await owner.approve();
  await owner.runUntilIdle();
  expect([owner.result('fix-add/1').outcome, owner.result('fix-add/2').outcome]).toEqual(['tests_failed', 'passed']);
  expect(owner.repo.git('diff', '--name-only', 'main', 'relay/fix-add')).toBe('src/add.js');
  expect(owner.repo.git('status', '--porcelain')).toBe('');
  await owner.relay('verify');
  await owner.relay('replay', 'fix-add/2');
  expect(await owner.relay('shell', 'fix-add', '--', 'cat', 'src/add.js')).toContain('a + b');
  const typed = await owner.onTerminal(['shell', 'fix-add'], { input: 'test -t 0 && tty; exit 3\n', reject: false });
  expect(typed).toMatchObject({ exitCode: 3, stdout: expect.stringMatching(/\/dev\/pts\/\d/) });
}

/** Approves the spec, and gives the daemon once the worker has printed WAITING. */
export async function daemonWithWaitingWorker(owner: Owner) {
  await owner.approve();
  const daemon = startDaemon(owner);
  const died = daemon.process.then(({ stderr }) => stderr);
  expect(await Promise.race([untilLogged(owner, TRANSCRIPT, 'WAITING'), died])).toBe(true);
  return daemon;
}

export function suspensionsOf(owner: Owner, id?: string) {
  return journalOf(owner, id).flatMap(({ type, data }) => (type === 'suspended' ? [data] : []));
}

/** Why the daemon has stopped launching, if it has. */
export async function pauseOf(owner: Owner): Promise<string | null> {
  return JSON.parse(await owner.relay('status', '--json')).daemon.paused;
}
