import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LABEL } from '../../../src/sandbox/docker/labels.js';
import { conformance } from '../../sandbox/conformance.js';
import { rigsFor } from '../../sandbox/rig.js';
import { tempDir } from '../../support/temp.js';
import { openDocker } from '../support/drivers.js';
import { dockerSetting } from '../support/sandboxes.js';

conformance('docker', openDocker);

const freshRig = rigsFor(openDocker);

test('a container that the engine lists, and no longer has, is no sandbox to reap', async () => {
  const socketPath = dockerSetting().env.DOCKER_HOST.replace('unix://', '');
  let listed = 0;
  // The real engine, with one more entry in each list of containers.
  const engine = createServer((request, response) => {
    const { url: path, method, headers } = request;
    const passOn = async (answer) => {
      if (!path.includes('/containers/json')) return answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      listed += 1;
      const stale = { Id: 'f'.repeat(64), Labels: { [LABEL.id]: 'gone', [LABEL.holder]: 'test' } };
      response.end(JSON.stringify([...((await json(answer)) as object[]), stale]));
    };
    request.pipe(httpRequest({ socketPath, path, method, headers }, passOn));
  });
  const own = join(tempDir(), 'docker.sock');
  await once(engine.listen(own), 'listening');
  const rig = await freshRig();
  vi.stubEnv('DOCKER_HOST', `unix://${own}`);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    engine.unref();
  });
  expect(await rig.driver.reap(() => 'destroy')).toEqual([]);
  expect(listed).toBeGreaterThan(0);
});
