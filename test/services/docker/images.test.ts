import { randomUUID } from 'node:crypto';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { capture, rigsFor, sh } from '../../sandbox/rig.js';
import { tempDir, writeFiles } from '../../support/temp.js';
import { openDocker } from '../support/drivers.js';
import { dockerAt } from '../support/engine.js';
import { exported } from '../support/environment.js';

const makeRig = rigsFor(openDocker);

/** Builds on the image that has only sh and git, and gives the new image's digest. */
async function build(tag: string, steps: string): Promise<string> {
  const input = `FROM ${exported('RELAY_TEST_BARE_IMAGE', 'docker')}\n${steps}`;
  const args = ['build', '--quiet', '--network', 'none', '--tag', tag, '-'];
  return (await execa('docker', args, { input, env: { DOCKER_BUILDKIT: '0' } })).stdout.trim();
}

async function problemOf(config: object) {
  const { driver } = await makeRig(config);
  return (await driver.diagnose()).find(({ level }) => level === 'problem');
}

test("an owner's image needs only sh and git, keeps its variables, and cannot widen the sandbox", async () => {
  const image = `owners:${randomUUID()}`;
  await build(image, 'ENV FLAVOUR=own\nUSER root\nVOLUME /data\nENTRYPOINT ["false"]\nCMD ["ignored"]');
  const sandbox = await (await makeRig({ image })).open();
  const command = 'echo $FLAVOUR $(id -u); command -v node || echo no node; touch /data/file || echo read-only';
  expect((await capture(sandbox, command)).stdout).toBe('own 61000\nno node\nread-only\n');
});

test('a tag that moves is recorded, and run, by its new digest', async () => {
  const image = `moving:${randomUUID()}`;
  const rig = await makeRig({ image });
  for (const edition of ['first', 'second']) {
    const digest = await build(image, `ENV EDITION=${edition}`);
    expect((await rig.driver.facts()).toolchain).toEqual({ image: digest });
    expect(await sh(await rig.open(), 'echo $EDITION')).toBe(edition);
  }
});

test('with no image set, sandbox/Dockerfile is built', async () => {
  // The base is put on the engine, so that no registry is asked for it.
  await dockerAt().getImage(exported('RELAY_TEST_IMAGE', 'docker')).tag({ repo: 'node', tag: '22-bookworm' });
  const rig = await makeRig({ image: undefined });
  const { image } = (await rig.driver.facts()).toolchain;
  expect((await dockerAt().getImage(image).inspect()).RepoTags).toContainEqual(
    expect.stringMatching(/^relay-sandbox:/),
  );
  expect(await sh(await rig.open(), 'echo $LANG')).toBe('C.UTF-8');
});

test('an absent image, and one without git, are named with their fix', async () => {
  expect(await problemOf({ image: 'absent:1' })).toMatchObject({
    fix: expect.stringMatching(/docker pull '?absent:1/),
  });
  const image = `gitless:${randomUUID()}`;
  await build(image, 'RUN rm /usr/bin/git');
  expect(await problemOf({ image })).toMatchObject({
    message: expect.stringContaining(`git does not run in ${image}`),
  });
});

test('a mount is read-only, and hides a secluded folder within it', async () => {
  const dir = tempDir();
  writeFiles(dir, { 'tools/shown': 'shown', 'repo/secret': 'secret' });
  for (const folder of [dir, join(dir, 'tools')]) chmodSync(folder, 0o777);
  const sandbox = await (await makeRig({ mounts: [dir] }, [join(dir, 'repo')])).open();
  const command = `cd ${dir}; cat tools/shown; cat repo/secret || echo ' hidden'; touch tools/new || echo read-only`;
  expect((await capture(sandbox, command)).stdout).toBe('shown hidden\nread-only\n');
});

test('a command that kills every process it can ends its own run, and is no fault of the engine', async () => {
  const sandbox = await (await makeRig()).open();
  expect(await sandbox.run({ command: 'echo kept >work; kill -9 -1; kill -9 $$' })).toMatchObject({ exitCode: 137 });
  expect(await sh(sandbox, 'cat work')).toBe('kept');
});
