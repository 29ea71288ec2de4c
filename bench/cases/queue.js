import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { median, report, settle, timed } from '../lib/figures.js';
import { Home } from '../lib/home.js';
import { makeProject } from '../lib/project.js';

let longRun;

const busyMs = () => cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys + times.irq, 0);

async function batch(count, concurrency, scope) {
  const home = await new Home(makeProject(100, scope), { concurrency, scope }).start();
  // Warmed up, so that a short batch does not bear more of the compiler's work than a long one.
  await home.attempts(Math.min(count, 20));
  await settle();
  const memory = [];
  const before = busyMs();
  const ms = await home.attempts(count, () => memory.push(home.usage().mb));
  return { home, memory, each: ms / count, cores: (busyMs() - before) / ms };
}

/** `queue`, `idle` and `verify` look at the same long run. */
function longBatch({ specs }) {
  longRun ??= batch(specs[1], 1, 'run');
  return longRun;
}

export async function queue(size) {
  const [few, many] = size.specs;
  const [short, long, double] = [await batch(few, 1), await longBatch(size), await batch(many, 2)];
  const ratio = (a, b) => ({
    value: a.each / b.each,
    detail: `${a.each.toFixed(0)} ms against ${b.each.toFixed(0)} ms a spec`,
  });
  report(`time per spec, ${many} / ${few}`, ratio(long, short), { atMost: 1.2 });
  report('throughput, concurrency 2 / 1', ratio(long, double), { atLeast: 1.5 });
  report('cores busy at concurrency 1', { value: long.cores, detail: `${double.cores.toFixed(2)} at 2` });
}

export async function idle(size) {
  const fresh = await new Home(makeProject(100)).start();
  await fresh.attempts();
  const { home, memory } = await longBatch(size);
  const homes = [fresh, home];
  await sleep(size.idleSeconds * 100);
  const before = homes.map((one) => one.usage());
  await sleep(size.idleSeconds * 1000);
  for (const [index, attempts] of [1, memory.length].entries()) {
    const { mb, ownMs, childrenMs } = homes[index].usage();
    const cpuMs = ownMs + childrenMs - before[index].ownMs - before[index].childrenMs;
    report(`MB resident, idle after ${attempts}`, { value: mb }, { atMost: 120 });
    report(`% of a core, idle after ${attempts}`, { value: cpuMs / size.idleSeconds / 10 }, { atMost: 1 });
  }
  const fifth = memory.length / 5;
  const fifths = [0, 1, 2, 3, 4].map((n) => median(memory.slice(n * fifth, (n + 1) * fifth)));
  const detail = `MB by fifths: ${fifths.map(Math.round).join(', ')}`;
  report('MB while busy, last fifth / second', { value: fifths[4] / fifths[1], detail }, { atMost: 1.1 });
}

export async function verify(size) {
  const { home } = await longBatch(size);
  let attempts;
  const ms = await timed(() => {
    attempts = JSON.parse(home.relay('verify', '--json')).attempts;
  });
  report(`seconds to verify ${attempts} attempts`, { value: ms / 1000 }, { atMost: 10 });
}
