import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openHome } from '../../../src/config/home.js';
import { processesWith, until } from '../../support/watch.js';
import { dockerAt, holdingsOf } from '../support/engine.js';
import { dockerSetting, makeOwnerOn } from '../support/sandboxes.js';
import {
  CHEATS_ONCE,
  daemonWithWaitingWorker,
  suspensionsOf,
  TRANSCRIPT,
  tellMainStory,
  waitsOnce,
} from '../support/stories.js';

const NOTHING = { containers: [], volumes: [] };

test('a cheat fails, a fix passes and replays, the image is recorded by digest, and nothing is left', async () => {
  const setting = dockerSetting();
  const owner = await makeOwnerOn(setting, { worker: CHEATS_ONCE });
  await tellMainStory(owner);

  const { Id } = await dockerAt().getImage(setting.sandbox.image).inspect();
  expect(JSON.parse(owner.evidence('fix-add/2/launch.json')).sandbox).toMatchObject({
    driver: 'docker',
    toolchain: { image: Id },
    uid: 61000,
    copy_on_write: true,
  });
  expect(await holdingsOf(owner)).toEqual(NOTHING);
  for (const folder of ['workspaces', 'trash']) {
    expect(readdirSync(join(openHome(owner.home).sandboxes, 'docker', folder))).toEqual([]);
  }
  await owner.relay('clean', '--home', '--yes');
  expect(existsSync(owner.home)).toBe(false);
});

test('a container is locked down and limited, ends with a killed daemon, and its workspace is resumed', async () => {
  const marker = `81${process.pid}`;
  const { sandbox, env } = dockerSetting();
  const limited = { ...sandbox, memory: '512MiB', cpus: 0.5, pids: 99 };
  const owner = await makeOwnerOn({ sandbox: limited, env }, { worker: waitsOnce(marker), limits: { attempts: 1 } });
  const daemon = await daemonWithWaitingWorker(owner);

  const { containers, volumes } = await holdingsOf(owner);
  const worker = containers.find(({ Labels }) => Labels['relay.sandbox']?.endsWith('work-1'));
  expect(volumes).not.toEqual([]);
  expect(await dockerAt().getContainer(worker.Id).inspect()).toMatchObject({
    Config: { User: '61000:61000', Image: expect.stringMatching(/^sha256:/) },
    HostConfig: {
      ...{ ReadonlyRootfs: true, CapDrop: ['ALL'], Init: true, NetworkMode: 'none', Privileged: false },
      ...{ SecurityOpt: ['no-new-privileges', 'label=disable'], Memory: 2 ** 29, NanoCpus: 5e8, PidsLimit: 99 },
    },
  });
  expect(processesWith(marker)).not.toEqual([]);
  daemon.process.kill('SIGKILL');
  await daemon.process;
  await until(() => processesWith(marker).length === 0);

  await owner.runUntilIdle();
  expect(await owner.status()).toMatchObject({ state: 'passed', attempts: 1 });
  expect(owner.evidence(TRANSCRIPT)).toContain('FOUND kept');
  expect(suspensionsOf(owner)).toMatchObject([{ cause: 'interrupted' }]);
  expect(await holdingsOf(owner)).toEqual(NOTHING);
});
