import { existsSync, readFileSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { provisionMounts } from '../../../src/sandbox/docker/mounts.js';
import { tempDir } from '../../support/temp.js';

test("what the cache has lost of a container's tools is put back", () => {
  const cache = tempDir();
  const provisions = [
    { path: '/opt/relay/main.js', content: 'code' },
    { path: '/opt/relay/bin/node', source: process.execPath },
  ];
  const mounts = provisionMounts(cache, '/opt/relay', provisions);
  const [file, mountPoint] = ['main.js', 'bin/node'].map((name) => join(mounts[0].Source, name));
  truncateSync(file);
  rmSync(mountPoint);
  expect(provisionMounts(cache, '/opt/relay', provisions)).toEqual(mounts);
  expect([readFileSync(file, 'utf8'), existsSync(mountPoint)]).toEqual(['code', true]);
});
