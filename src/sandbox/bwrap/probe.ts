import { randomBytes } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { ownIdentity } from '../../host/process-identity.js';
import { TailSink } from '../../host/streams.js';
import type { SandboxConfig } from '../../model/config.js';
import { EnvironmentError } from '../../model/errors.js';
import type { SandboxFacts } from '../../model/formats.js';
import type { DriverPlace } from '../sandbox.js';
import { findCgroupParents, NO_CGROUPS } from './cgroup-parents.js';
import { Layers } from './layers.js';
import type { Host } from './run.js';
import { BwrapSandbox, openSandbox } from './sandbox.js';
import type { State } from './state.js';
import { syscallFilter } from './syscall-filter.js';
import { planView } from './view.js';

/** Turns off what the host offers, to exercise what other hosts fall back to. */
export interface DisabledFeatures {
  overlay?: false;
  cgroups?: false;
}

export interface Probed {
  host: Host;
  /** The sandbox's UID, as the host sees it. */
  uid: number;
}

/** The tools whose version decides what `setup` makes, and how each tells it. */
export const VERSION_COMMANDS: Record<string, string> = {
  git: 'git --version',
  node: 'node --version',
  python3: 'python3 --version',
  go: 'go version',
  rustc: 'rustc --version',
  java: 'java -fullversion',
  ruby: 'ruby --version',
  cc: 'cc --version',
};

const PROBE_TIMEOUT_MS = 120_000;
/** The owner's limits are for their work: a probe has to run under any. */
const PROBE_LIMITS = { memoryBytes: 2 ** 31, pids: 1024, diskBytes: 2 ** 30 };

/** Finds what works by running real sandboxes, the most capable kind first. */
export async function probe(
  config: SandboxConfig,
  place: DriverPlace,
  state: State,
  off: DisabledFeatures,
): Promise<Probed> {
  await state.create();
  const [view, cgroups] = await Promise.all([
    planView(config, place),
    off.cgroups === false ? NO_CGROUPS : findCgroupParents(),
  ]);
  const host: Host = {
    config,
    state,
    layers: new Layers(state),
    view,
    cgroups,
    syscallFilter: syscallFilter(config.userNamespaces === true),
    overlay: 'none',
  };
  const uid = await sandboxUid(host).catch(() => {
    host.cgroups = NO_CGROUPS;
    return sandboxUid(host);
  });
  if (uid === 0 || uid === process.geteuid?.()) {
    throw new EnvironmentError(`A sandbox would run under UID ${uid}, which is root's or your own.`, {
      fix: 'Give your account a range in /etc/subuid that does not hold its own UID.',
    });
  }
  if (off.overlay !== false) host.overlay = await bestOverlay(host);
  return { host, uid };
}

export async function factsOf({ host, uid }: Probed): Promise<SandboxFacts> {
  const { config, cgroups } = host;
  const script = Object.entries(VERSION_COMMANDS)
    .map(([name, command]) => `(v=$(${command} 2>&1) && echo "$v" | sed -n '1s/^/${name} /p') &`)
    .join('\n');
  const lines = (await withProbe(host, `${script}\nwait`, async (text) => text)).split('\n').filter(Boolean);
  const versions = lines.sort().map((line) => [line.split(' ', 1)[0], line.slice(line.indexOf(' ') + 1)]);
  return {
    driver: 'bwrap',
    uid,
    toolchain: Object.fromEntries(versions),
    copy_on_write: host.overlay !== 'none',
    syscall_filter: host.syscallFilter !== undefined,
    user_namespaces: config.userNamespaces === true || !host.syscallFilter,
    limits: [
      { name: 'memory', value: config.memoryBytes, enforcement: cgroups.folders.memory ? 'kernel' : 'polled' },
      { name: 'cpus', value: config.cpus, enforcement: cgroups.folders.cpu ? 'kernel' : 'none' },
      { name: 'pids', value: config.pids, enforcement: cgroups.folders.pids ? 'kernel' : 'polled' },
      { name: 'disk', value: config.diskBytes, enforcement: 'polled' },
    ],
    env: Object.keys(config.env).sort(),
    mounts: config.mounts,
  };
}

function sandboxUid(host: Host): Promise<number> {
  return withProbe(host, ': >made', async (_, dir) => (await stat(join(dir, 'files/repo/made'))).uid);
}

/** Replacing a folder of the layer needs extended attributes, which some file systems mount an overlay without. */
async function bestOverlay(host: Host): Promise<Host['overlay']> {
  const lower = await openSandbox(host, probeLabel());
  const upper = await openSandbox(host, probeLabel());
  try {
    // The other sandbox's folder stands in for a layer, so that the cache never holds one of a probe's.
    const label = { ...upper.label, stack: [join('..', 'live', lower.label.id)] };
    const viewArgs = await host.view.argsFor({});
    for (const overlay of ['volatile', 'synced'] as const) {
      const sandbox = new BwrapSandbox({ ...roomy(host), overlay }, label, viewArgs, true);
      const result = await sandbox.run({ command: 'rmdir ../home && mkdir ../home' }).catch(() => undefined);
      if (result?.exitCode === 0) return overlay;
    }
    return 'none';
  } finally {
    await Promise.all([lower.destroy(), upper.destroy()]);
  }
}

function roomy(host: Host): Host {
  return { ...host, config: { ...host.config, ...PROBE_LIMITS } };
}

async function withProbe<T>(
  host: Host,
  command: string,
  inspect: (output: string, dir: string) => Promise<T>,
): Promise<T> {
  const sandbox = await openSandbox(roomy(host), probeLabel());
  try {
    const output = new TailSink(8192);
    const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
    const { exitCode } = await sandbox.run({ command, stdout: output, stderr: output, signal });
    if (exitCode !== 0) throw new EnvironmentError(`A trial sandbox failed with status ${exitCode}: ${output.text()}`);
    return await inspect(output.text(), join(host.state.live, sandbox.label.id));
  } finally {
    await sandbox.destroy();
  }
}

function probeLabel(): { id: string; holder: string } {
  return { id: `probe-${randomBytes(6).toString('hex')}`, holder: ownIdentity() };
}
