import { expect, test } from 'vitest';
import { sha256 } from '../../../src/model/digest.js';
import { clientOptions, findEndpoint } from '../../../src/sandbox/docker/endpoint.js';
import { tempDir, writeFiles } from '../../support/temp.js';

function settings(config: string): { DOCKER_CONFIG: string } {
  const dir = tempDir();
  const context = (name: string) => [
    `contexts/meta/${sha256(name)}/meta.json`,
    JSON.stringify({ Name: name, Endpoints: { docker: { Host: `unix:///${name}.sock` } } }),
  ];
  writeFiles(dir, { 'config.json': config, ...Object.fromEntries(['current', 'named'].map(context)) });
  return { DOCKER_CONFIG: dir };
}

test.for([
  [{ DOCKER_HOST: 'unix:///host.sock', DOCKER_CONTEXT: 'named' }, '/host.sock'],
  [{ DOCKER_CONTEXT: 'named' }, '/named.sock'],
  [{}, '/current.sock'],
  [{ DOCKER_CONTEXT: 'default' }, '/var/run/docker.sock'],
] as const)('the engine is the one that docker would use: %j', ([env, socketPath]) => {
  const endpoint = findEndpoint({ ...settings('{"currentContext": "current"}'), ...env }, () => false);
  expect(clientOptions(endpoint)).toMatchObject({ socketPath });
});

test.for(['/own/docker.sock', '/own/podman/podman.sock', '/run/podman/podman.sock'])(
  'where nothing names an engine, %s is found',
  (socket) => {
    const env = { ...settings(''), XDG_RUNTIME_DIR: '/own' };
    expect(findEndpoint(env, (path) => path === socket).address).toBe(`unix://${socket}`);
  },
);

test('an unknown context, damaged settings and an engine on another machine are each named', () => {
  expect(() => findEndpoint(settings('{"currentContext": "gone"}'))).toThrow('There is no Docker context gone.');
  expect(() => findEndpoint(settings('{"auths": secret'))).toThrow(/config\.json cannot be read: it is not JSON\.$/);
  for (const DOCKER_HOST of ['ssh://builder.example', 'tcp://builder.example:2376'])
    expect(() => clientOptions(findEndpoint({ DOCKER_HOST }))).toThrow('needs an engine on this machine');
});
