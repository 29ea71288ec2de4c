import { afterAll, beforeAll, expect, test } from 'vitest';
import { processesWith, until, untilState } from '../../support/watch.js';
import { holdingsOf, OwnEngine } from '../support/engine.js';
import { makeOwnerOn } from '../support/sandboxes.js';
import {
  daemonWithWaitingWorker,
  pauseOf,
  shellProject,
  suspensionsOf,
  TRANSCRIPT,
  waitsOnce,
} from '../support/stories.js';

let engine: OwnEngine;

beforeAll(async () => {
  engine = await OwnEngine.make();
});
afterAll(() => engine.stop());

test('a stopped engine pauses the work, which goes on in the same workspace once it is back', async () => {
  const marker = `82${process.pid}`;
  const { repo, policy } = shellProject();
  const setting = { sandbox: { driver: 'docker', image: 'bare' }, env: { DOCKER_HOST: engine.host } };
  const owner = await makeOwnerOn(setting, { policy, worker: waitsOnce(marker), limits: { attempts: 1 } }, repo);
  const daemon = await daemonWithWaitingWorker(owner);

  await engine.stop();
  await until(async () => /Docker engine .* does not answer/.test(await pauseOf(owner)));
  await engine.start();

  await untilState(owner, 'passed');
  expect(await owner.status()).toMatchObject({ attempts: 1 });
  expect(await pauseOf(owner)).toBeNull();
  expect(suspensionsOf(owner)[0].reason).toContain('Docker');
  expect(owner.evidence(TRANSCRIPT)).toContain('FOUND kept');
  expect(processesWith(marker)).toEqual([]);

  daemon.process.kill('SIGTERM');
  expect((await daemon.process).exitCode).toBe(0);
  expect(await holdingsOf(owner)).toEqual({ containers: [], volumes: [] });
  await owner.relay('verify');
});
