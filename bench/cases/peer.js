import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeExit, sharedEngine } from '../lib/engine.js';
import { median, paired, report, settle } from '../lib/figures.js';
import { Home } from '../lib/home.js';
import { makeProject } from '../lib/project.js';
import { defer } from '../lib/scratch.js';

const TARGETS = { bwrap: { 100: 0.4, 5000: 0.25, 50000: 0.12 }, docker: { 100: 1, 5000: 0.5, 50000: 0.3 } };

export async function againstPeer(driver, files, size) {
  const { image, peerImage } = driver === 'docker' ? await sharedEngine() : {};
  const repo = makeProject(size.files(files));
  const home = await new Home(repo, { sandbox: { driver, image } }).start();
  const peer = await startPeer(home, peerImage);
  // Relay removes its containers two seconds later. The peer must not pay for that.
  const between = () => sleep(driver === 'docker' ? 2500 : 0).then(settle);
  const cold = await paired(1, () => home.attempts(), peer, between);

  const phases = [];
  const before = home.usage();
  const attempt = async () => {
    const ms = await home.attempts();
    phases.push(phasesOf(home));
    return ms;
  };
  const runs = files > 5000 ? Math.min(size.runs, 5) : size.runs;
  report('warm attempt / peer', await paired(runs, attempt, peer, between), { atMost: TARGETS[driver][files] });
  report('cold attempt / peer', cold);
  const after = home.usage();
  const cpu = (field) => Math.round((after[field] - before[field]) / runs);
  const medians = Object.keys(phases[0]).map((name) => `${name} ${median(phases.map((one) => one[name]))}`);
  console.log(`  ms: ${medians.join(', ')}\n  CPU ms: daemon ${cpu('ownMs')}, its children ${cpu('childrenMs')}`);
}

/** From the attempt's own record. Each phase lasts until the next begins. */
function phasesOf({ droppedAt, result }) {
  const starts = [['launch', droppedAt], ...result.steps.map(({ name, started_at }) => [name, Date.parse(started_at)])];
  const end = Date.parse(result.finished_at);
  return Object.fromEntries(starts.map(([name, at], index) => [name, (starts[index + 1]?.[1] ?? end) - at]));
}

async function startPeer({ repo, env }, image) {
  const args = image ? [repo, image] : [repo];
  const peer = fork(join(import.meta.dirname, '../lib/peer.js'), args, {
    env,
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  defer(() => peer.kill());
  const answer = () => beforeExit(peer, once(peer, 'message'));
  await answer();
  let runs = 0;
  return () => {
    peer.send(`run-${++runs}`);
    return answer();
  };
}
