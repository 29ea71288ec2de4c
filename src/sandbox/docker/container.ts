import { once } from 'node:events';
import { chmod, open, writeFile } from 'node:fs/promises';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import type { ContainerCreateOptions, MountSettings } from 'dockerode';
import { TailSink } from '../../host/streams.js';
import type { SandboxConfig } from '../../model/config.js';
import { EnvironmentError } from '../../model/errors.js';
import { oneLine } from '../../model/text.js';
import { GROUP, PASSWD, SANDBOX_UID } from '../container/identity.js';
import { supervisorCommand } from '../container/runtime.js';
import { INSIDE } from '../sandbox.js';
import type { Abilities } from './abilities.js';
import type { Engine } from './engine.js';
import type { Image } from './image.js';
import { bind, emptyFolder, SECURITY_OPTIONS } from './mounts.js';
import { makeOpenFolder } from './workspaces.js';

export const WRITTEN = '/run/relay/written';
const SOCKET = '/run/relay/supervisor.sock';
const ETC = { passwd: PASSWD, group: GROUP, hosts: '127.0.0.1 localhost\n::1 localhost\n' };

export interface ContainerPlan {
  image: Image;
  config: SandboxConfig;
  labels: Record<string, string>;
  /** A new host folder for what lasts only as long as this container. */
  scratch: string;
  mounts: MountSettings[];
  /** What the workspace may grow to. */
  diskBytes: number;
  limits: Abilities['limits'];
}

function createOptions({
  image,
  config,
  labels,
  scratch,
  mounts,
  diskBytes,
  limits,
}: ContainerPlan): ContainerCreateOptions {
  const all = [
    ...mounts,
    bind(join(scratch, 'tmp'), '/tmp', 'rw'),
    bind(join(scratch, 'out'), INSIDE.output, 'rw'),
    bind(join(scratch, 'in'), INSIDE.input),
    bind(join(scratch, 'socket'), SOCKET),
    ...Object.keys(ETC).map((name) => bind(join(scratch, name), `/etc/${name}`)),
  ];
  const unmounted = image.volumes.filter((path) => !all.some(({ Target }) => Target === path));
  return {
    Image: image.digest,
    Entrypoint: supervisorCommand({ socket: SOCKET, written: WRITTEN, diskBytes, pids: config.pids }),
    User: `${SANDBOX_UID}:${SANDBOX_UID}`,
    WorkingDir: '/',
    Hostname: 'localhost',
    Labels: labels,
    // With `none` as well: a private loopback, without the cost of the engine's network set-up.
    NetworkDisabled: true,
    StopSignal: 'SIGKILL',
    // Podman waits this long even when it is told to remove by force.
    StopTimeout: 0,
    Healthcheck: { Test: ['NONE'] },
    HostConfig: {
      Mounts: [...all, ...unmounted.map(emptyFolder)],
      NetworkMode: 'none',
      IpcMode: 'private',
      UsernsMode: 'host',
      ReadonlyRootfs: true,
      CapDrop: ['ALL'],
      SecurityOpt: SECURITY_OPTIONS,
      Init: true,
      AutoRemove: true,
      LogConfig: { Type: 'none', Config: {} },
      Memory: limits.memoryBytes,
      MemorySwap: limits.memoryBytes,
      ShmSize: config.memoryBytes,
      NanoCpus: limits.cpus && Math.round(limits.cpus * 1e9),
      PidsLimit: limits.pids,
    },
  };
}

async function fillScratch(scratch: string): Promise<void> {
  await makeOpenFolder(join(scratch, 'in'), 0o755);
  await Promise.all([
    makeOpenFolder(join(scratch, 'tmp'), 0o1777),
    makeOpenFolder(join(scratch, 'out')),
    ...Object.entries(ETC).map(async ([name, content]) => {
      await writeFile(join(scratch, name), content);
      await chmod(join(scratch, name), 0o644);
    }),
  ]);
}

/**
 * Starts a container and gives its supervisor's connection. The socket takes no second one, and unlike standard output
 * it cannot be opened again through the init's descriptors.
 */
export async function startContainer(engine: Engine, plan: ContainerPlan): Promise<{ id: string; socket: Socket }> {
  await fillScratch(plan.scratch);
  // A socket's path may have 107 bytes; this one is short wherever the home is.
  const folder = await open(plan.scratch, 'r');
  const server = createServer();
  try {
    await once(server.listen({ path: `/proc/self/fd/${folder.fd}/socket`, writableAll: true }), 'listening');
    const connected = once(server, 'connection');
    return await engine.call('start a sandbox', async (docker) => {
      const container = await docker.createContainer(createOptions(plan));
      try {
        const stderr = new TailSink(4096);
        const attached = await container.attach({ stream: true, stderr: true });
        docker.modem.demuxStream(attached, stderr, stderr);
        const exited = finished(attached).catch(() => undefined);
        await container.start();
        const [socket] = (await Promise.race([connected, exited])) ?? [];
        if (socket) return { id: container.id, socket };
        const reason = oneLine(stderr.text(), 500) || 'it was killed';
        throw new EnvironmentError(`Relay's supervisor did not start in ${plan.image.name}: ${reason}`, {
          fix: 'Check sandbox.image, sandbox.memory and sandbox.pids in relay.yaml.',
        });
      } catch (error) {
        await engine.remove(container.id);
        throw error;
      }
    });
  } finally {
    server.close();
    await folder.close();
  }
}
