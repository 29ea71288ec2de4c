import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { defaultSandbox } from '../../../src/config/sections.js';
import { claimedAbilities } from '../../../src/sandbox/docker/abilities.js';
import { Engine } from '../../../src/sandbox/docker/engine.js';
import { tempDir } from '../../support/temp.js';

const KERNEL = { KernelVersion: '6.1.0', NCPU: 2, MemoryLimit: true, CpuCfsQuota: true, PidsLimit: true };
const V1 = { CgroupVersion: '1', CgroupDriver: 'cgroupfs' };
const V2 = { CgroupVersion: '2', CgroupDriver: 'systemd' };

test.for([
  ['an engine that runs as root', 'kernel', { ...V1, SecurityOptions: null }],
  ['rootless Docker on cgroup v1', 'none', { ...V1, SecurityOptions: ['name=rootless'] }],
  ['rootless Podman 4.3 on cgroup v1', 'none', { ...V1, SecurityOptions: ['name=seccomp'], Rootless: true }],
  ['rootless Podman under systemd', 'kernel', { ...V2, SecurityOptions: ['name=rootless'], Rootless: true }],
] as const)('%s enforces its limits by: %s', async ([, by, info]) => {
  const socket = join(tempDir(), 'engine.sock');
  const server = createServer((_request, response) => response.end(JSON.stringify({ ...KERNEL, ...info })));
  await once(server.listen(socket), 'listening');
  vi.stubEnv('DOCKER_HOST', `unix://${socket}`);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close();
  });
  const { enforcement } = await claimedAbilities(new Engine(), defaultSandbox());
  expect(enforcement).toMatchObject({ memory: by, cpus: by, pids: by });
});
