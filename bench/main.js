// npm run bench [-- CASE...] [--small] [--list] [--repo DIR]... [--commits N]. docs/performance.md describes the cases.

import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cpus, release, totalmem } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { movedBase, withDependencies } from './cases/base.js';
import { bounds } from './cases/bounds.js';
import { eventLoop } from './cases/event-loop.js';
import { gateway } from './cases/gateway.js';
import { history } from './cases/history.js';
import { landing } from './cases/landing.js';
import { againstPeer } from './cases/peer.js';
import { proof } from './cases/proof.js';
import { idle, queue, verify } from './cases/queue.js';
import { soak } from './cases/soak.js';
import { startup } from './cases/startup.js';
import { cleanUp } from './lib/scratch.js';

/** It starts a cluster of its own, and prints its own figures. */
function onCluster(...args) {
  const { status } = spawnSync(join(import.meta.dirname, 'kubernetes.sh'), args, { stdio: 'inherit' });
  if (status !== 0) throw new Error(`bench/kubernetes.sh exited with status ${status}.`);
}

const DEFAULT_CASES = {
  ...Object.fromEntries(
    ['bwrap', 'docker'].flatMap((driver) =>
      [100, 5000, 50_000].map((files) => [`${driver}-${files}`, (size) => againstPeer(driver, files, size)]),
    ),
  ),
  'moved-base': movedBase,
  dependencies: withDependencies,
  queue,
  idle,
  verify,
  history,
  startup,
  gateway,
  'event-loop': eventLoop,
  proof,
  landing,
};
const ON_REQUEST = {
  bounds,
  'soak-bwrap': (size) => soak('bwrap', size),
  'soak-docker': (size) => soak('docker', size),
  'soak-kubernetes': () => onCluster('soak'),
  kubernetes: () => onCluster(),
};
const CASES = { ...DEFAULT_CASES, ...ON_REQUEST };

const FULL = {
  runs: 11,
  files: (count) => count,
  specs: [100, 1000, 10_000],
  dependencyMb: 1024,
  idleSeconds: 65,
  soak: [200, 100],
};
const SMALL = {
  small: true,
  runs: 3,
  files: (count) => Math.min(count, 200),
  specs: [4, 8, 40],
  dependencyMb: 8,
  idleSeconds: 2,
  soak: [10, 5],
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    small: { type: 'boolean' },
    list: { type: 'boolean' },
    repo: { type: 'string', multiple: true },
    commits: { type: 'string', default: '10' },
  },
});
const named = (word) => Object.keys(CASES).filter((name) => name === word || name.startsWith(`${word}-`));
const unknown = positionals.find((word) => named(word).length === 0);
if (values.list || unknown) {
  if (unknown) console.error(`There is no case ${unknown}.`);
  console.log(`By default: ${Object.keys(DEFAULT_CASES).join(' ')}\nOn request: ${Object.keys(ON_REQUEST).join(' ')}`);
  process.exit(unknown ? 2 : 0);
}
const chosen = positionals.length > 0 ? positionals.flatMap(named) : Object.keys(DEFAULT_CASES);

const needsPeer = chosen.some((name) => /^(bwrap|docker)-/.test(name));
if (needsPeer && !existsSync(join(import.meta.dirname, 'node_modules'))) {
  console.error('About to install the peer with npm, into bench/node_modules');
  spawnSync('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund'], {
    cwd: import.meta.dirname,
    stdio: 'inherit',
  });
}

const machine = `${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, Linux ${release()}`;
console.log(`${machine}, Node ${process.version}${values.small ? '. Small sizes: these figures mean nothing.' : ''}`);
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => cleanUp().finally(() => process.exit(130)));
for (const name of chosen) {
  console.log(`\n${name}`);
  try {
    await CASES[name]({ ...(values.small ? SMALL : FULL), repos: values.repo, commits: values.commits });
  } catch (error) {
    console.error(error);
    process.exitCode = 3;
  }
  await cleanUp('case');
}
await cleanUp();
