import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { openStore } from '../../dist/store/store.js';
import { sharedEngine } from '../lib/engine.js';
import { report } from '../lib/figures.js';
import { Home, PASSING_REVIEWER, processesWith } from '../lib/home.js';
import { git, makeProject } from '../lib/project.js';

const MARKER = `86400.${process.pid}`;
const AGENTS = {
  worker: { agent: 'command', run: `sleep ${MARKER} & sleep 0.1; echo done >"src/$RELAY_SPEC"` },
  reviewer: PASSING_REVIEWER,
};

const lines = (...command) =>
  String(execFileSync(command[0], command.slice(1)))
    .split('\n')
    .filter(Boolean);
const SANDBOXES = {
  bwrap: (home) => readdirSync(join(home.dir, 'sandboxes/bwrap/live')),
  docker: () => [...lines('docker', 'ps', '-aq'), ...lines('docker', 'volume', 'ls', '-q')],
  kubernetes: () => lines(process.env.RELAY_TEST_KUBECTL, 'get', 'pods', '-o', 'name'),
};

/** Each kill comes at a random time in the second after another spec has passed, or after the daemon has started. */
export async function soak(driver, { soak: [count, kills] }, image) {
  const sandbox = { driver, image: driver === 'docker' ? (await sharedEngine()).image : image };
  const home = new Home(makeProject(100), { ...AGENTS, sandbox, concurrency: 2, limits: { interruptions: kills } });
  const ids = home.draft(count);
  for (const id of ids) home.drop(id);
  const store = openStore(join(home.dir, 'relay.db'));
  const passed = () => store.counts().passed ?? 0;
  const busy = () => store.specs(['queued', 'running']).length > 0;
  let midWork = 0;
  for (let kill = 0; kill < kills; kill += 1) {
    await home.start();
    while (passed() < (count * 0.9 * kill) / kills && busy()) await sleep(20);
    await sleep(Math.random() * 1000);
    await home.stop('SIGKILL');
    if (store.specs(['running']).length > 0) midWork += 1;
  }
  home.relay('daemon', '--until-idle');

  const branches = git(home.repo, ['for-each-ref', '--format=%(refname:short) %(objectname)']).split('\n');
  const lost = ids.filter(
    (id) => store.spec(id).state !== 'passed' || !branches.includes(`relay/${id} ${store.spec(id).commit}`),
  );
  const once = ['attempt_started', 'step_finished', 'attempt_finished']
    .flatMap((type) => store.entries({ type }))
    .map(({ subject, type, data }) => `${subject} ${type} ${data.step}`);
  const left = [...SANDBOXES[driver](home), ...Array(processesWith(MARKER)).fill('a process')];
  report(`of ${kills} kills, in mid-attempt`, { value: midWork }, { atLeast: kills / 2 });
  report(
    `of ${count} specs, lost`,
    { value: lost.length, detail: lost.map((id) => store.spec(id).reason).join() },
    { atMost: 0 },
  );
  report('attempts or steps doubled', { value: once.length - new Set(once).size }, { atMost: 0 });
  report('sandboxes and processes left', { value: left.length, detail: left.join() }, { atMost: 0 });
  report('attempts that verify', { value: JSON.parse(home.relay('verify', '--json')).attempts }, { atLeast: count });
  store.close();
}
