import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { report } from '../lib/figures.js';
import { Home } from '../lib/home.js';
import { makeProject, WORKER } from '../lib/project.js';

const WATCHER = join(import.meta.dirname, '../lib/watch-event-loop.js');

/** The base passes every case. With `failing`, the candidate fails every one. */
function junit(cases, failing = false) {
  const body = failing ? `$(ls src/0/0/spec-* >/dev/null 2>&1 && echo '<failure message="no"/>')` : '';
  return `body=${body}
{ echo '<testsuite name="shop">'; seq -f "<testcase classname='cart' name='adds item number %.0f'>$body</testcase>" ${cases}
echo '</testsuite>'; } >"$RELAY_REPORT"; [ -z "$body" ]`;
}

/** How long the daemon's main thread, which carries every model stream, is held while it grades large things. */
export async function eventLoop({ small }) {
  const [cases, mb] = small ? [5000, 1] : [490_000, 30];
  const loads = {
    'a small attempt': {},
    [`${cases} cases pass`]: { policy: { test: junit(cases) } },
    [`${cases} cases fail`]: { policy: { test: junit(cases, true) }, outcome: 'tests_failed' },
    [`${mb} MB to scan for secrets`]: { worker: `seq -f 'line %20.0f of text' ${mb * 30_000} >src/large.txt` },
    [`${mb * 8} MB of logs to hash`]: { policy: { suites: Array.from({ length: 8 }, (_, n) => logging(n, mb)) } },
  };
  for (const [label, { policy, worker = '', outcome = 'passed' }] of Object.entries(loads)) {
    const home = new Home(makeProject(100), {
      policy: policy?.suites ? { test: undefined, report: undefined, ...policy } : policy,
      worker: { agent: 'command', run: `${worker}\n${WORKER}` },
      limits: { attempts: 1 },
    });
    await home.start(['--import', WATCHER]);
    const [id] = home.draft(1);
    await longestDelay(home);
    home.drop(id);
    const result = await home.untilResult(id);
    if (result.outcome !== outcome) throw new Error(`${label}: ${result.outcome}: ${result.reason}`);
    const { wallMs, cpuMs } = await longestDelay(home);
    report(`ms held: ${label}`, { value: cpuMs, detail: `${Math.round(wallMs)} ms by the clock` }, { atMost: 100 });
    await home.stop();
  }
}

function logging(n, mb) {
  return { name: `suite-${n}`, test: `yes | head -c ${mb}M`, report: 'exit-code' };
}

/** Since the last time that it was asked. */
async function longestDelay({ pid, scratch }) {
  const file = join(scratch, 'delay.json');
  await sleep(200);
  rmSync(file, { force: true });
  process.kill(pid, 'SIGUSR2');
  while (!existsSync(file)) await sleep(20);
  return JSON.parse(readFileSync(file, 'utf8'));
}
