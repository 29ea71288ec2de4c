// What an attempt costs on Kubernetes, and from that how many one daemon can drive.
//   KUBECONFIG=… node bench/kubernetes.js IMAGE [soak [SPECS KILLS]]
// bench/kubernetes.sh does this on a cluster of its own

import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { soak } from './cases/soak.js';
import { median, report, settle } from './lib/figures.js';
import { Home } from './lib/home.js';
import { makeProject } from './lib/project.js';
import { cleanUp } from './lib/scratch.js';

const [image, mode, specs = 200, kills = 100] = process.argv.slice(2);
const runs = 5;
const CROWD = 12;
const WINDOW_S = 20;
/** 20 KB a second, over the connection that also carries model calls. */
const CHATTER = "while :; do head -c 20000 /dev/zero | tr '\\0' x; echo; sleep 1; done";
/** Half of the daemon's one thread, and half the memory limit in sandbox/kubernetes/daemon.yaml. */
const BUDGET = { cpuMsPerS: 500, mb: 1024 };
const ATTEMPT_S = 600;

function homeFor(files, sandbox, config) {
  return new Home(makeProject(files), { sandbox: { driver: 'kubernetes', image, ...sandbox }, ...config });
}

const cpuOf = ({ ownMs, childrenMs }) => ownMs + childrenMs;

/** Gives the daemon's CPU time for one attempt. */
async function overhead(files) {
  const home = await homeFor(files).start();
  report(`${files} files: first attempt, s`, { value: (await home.attempts()) / 1000 });
  const before = home.usage();
  const times = [];
  for (let run = 0; run < runs; run += 1) {
    await settle();
    times.push((await home.attempts()) / 1000);
  }
  const cpuMs = (cpuOf(home.usage()) - cpuOf(before)) / runs;
  const detail = `${Math.min(...times).toFixed(1)} to ${Math.max(...times).toFixed(1)}`;
  report(`${files} files: warm attempt, s`, { value: median(times), detail });
  report(`${files} files: daemon CPU each, ms`, { value: cpuMs });
  await cleanUp('case');
  return cpuMs;
}

/** Starts `count` more workers that never end, and measures the daemon once all of them are printing. */
async function withMore(home, count, ids) {
  const transcript = (id) => join(home.dir, 'evidence', id, '1/round-1/transcript.log');
  for (const id of home.draft(count)) {
    home.drop(id);
    ids.push(id);
  }
  const deadline = Date.now() + 10 * 60_000;
  while (!ids.every((id) => existsSync(transcript(id)) && statSync(transcript(id)).size > 0)) {
    if (Date.now() > deadline) throw new Error(`The workers did not all start:\n${home.relay('status')}`);
    await sleep(200);
  }
  const before = home.usage();
  await sleep(WINDOW_S * 1000);
  const after = home.usage();
  return { mb: after.mb, cpuMsPerS: (cpuOf(after) - cpuOf(before)) / WINDOW_S };
}

async function runningCost() {
  const config = { concurrency: CROWD + 1, worker: { agent: 'command', run: CHATTER } };
  const home = await homeFor(100, { cpus: 0.4, memory: '512MB', disk: '1GB' }, config).start();
  const ids = [];
  try {
    const one = await withMore(home, 1, ids);
    const many = await withMore(home, CROWD, ids);
    const each = { mb: (many.mb - one.mb) / CROWD, cpuMsPerS: (many.cpuMsPerS - one.cpuMsPerS) / CROWD };
    for (const [label, { mb, cpuMsPerS }] of Object.entries({ 'one running': one, 'each further one': each })) {
      report(`${label}: memory, MB`, { value: mb });
      report(`${label}: CPU, ms a second`, { value: cpuMsPerS });
    }
    return { one, each };
  } finally {
    for (const id of ids) home.relay('cancel', id);
  }
}

async function capacity() {
  await overhead(100);
  const fixedCpuMs = await overhead(5000);
  const { one, each } = await runningCost();
  const byCpu = (BUDGET.cpuMsPerS - one.cpuMsPerS) / (each.cpuMsPerS + fixedCpuMs / ATTEMPT_S);
  report('attempts at once, by CPU', { value: Math.floor(byCpu) });
  report('attempts at once, by memory', { value: Math.floor((BUDGET.mb - one.mb) / each.mb) });
}

await (mode === 'soak' ? soak('kubernetes', { soak: [Number(specs), Number(kills)] }, image) : capacity()).finally(() =>
  cleanUp(),
);
