import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { report } from '../lib/figures.js';
import { Home, processesWith } from '../lib/home.js';
import { makeProject, WORKER } from '../lib/project.js';

const SLEEP = `sleep 86400.${process.pid}`;

/** Each with the outcome that it should meet. */
const OFFENDERS = [
  ['yes | head -c 1G', 'passed'],
  ['cat /dev/zero >~/filler', 'worker_error'],
  [`while :; do (${SLEEP} &); done 2>/dev/null`, 'worker_error'],
  [`trap '' TERM; ${SLEEP}`, 'stalled'],
  [`setsid ${SLEEP} &`, 'passed'],
];

export async function bounds() {
  const cases = OFFENDERS.map(([script], index) => `offender-${index}) ${script}\n;;`);
  const home = await new Home(makeProject(100), {
    worker: { agent: 'command', run: `case $RELAY_SPEC in\n${cases.join('\n')}\nesac\n${WORKER}` },
    concurrency: OFFENDERS.length + 2,
    sandbox: { disk: '1GB', pids: 256 },
    limits: { attempts: 1, stall: '20s' },
  }).start();
  const ids = home.draft(OFFENDERS.map((_, index) => `offender-${index}`));
  for (const id of ids) home.drop(id);
  let honest = 0;
  for (; !ids.every((id) => home.resultOf(id)); honest += 1) await home.attempts();

  const unexpected = ids.filter((id, index) => home.resultOf(id).outcome !== OFFENDERS[index][1]);
  const peakKb = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(join('/proc', String(home.pid), 'status'), 'utf8'))[1]);
  report('honest attempts passed meanwhile', { value: honest }, { atLeast: 1 });
  report('offenders with another outcome', { value: unexpected.length, detail: unexpected.join() }, { atMost: 0 });
  report('processes left', { value: processesWith(SLEEP.slice(6)) }, { atMost: 0 });
  report("the daemon's peak memory, MB", { value: (peakKb * 1024) / 1e6 }, { atMost: 200 });
}
