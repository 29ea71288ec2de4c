import { execa } from 'execa';
import { expect, test } from 'vitest';
import { CHECKOUT } from '../support/manual.js';
import { RELAY_BIN } from '../support/owner.js';
import { tempDir, writeFiles } from '../support/temp.js';

const ADVICE = /only on Linux.*limactl start.*wsl --install/s;
const run = execa({ cwd: CHECKOUT, reject: false });

/** Has Node name another system, and fail where it would load a native module. */
const posingAs = (platform: string) =>
  `--import=data:text/javascript,${encodeURIComponent(`
    Object.defineProperty(process, 'platform', { value: '${platform}' });
    process.dlopen = () => process.exit(99);`)}`;

test.each([
  ['darwin', [RELAY_BIN, 'status']],
  ['win32', [RELAY_BIN, 'init']],
  ['win32', ['scripts/require-linux.js']],
])('on %s, %j says at once how to get Linux', async (platform, command) => {
  const { exitCode, stderr } = await run(process.execPath, [posingAs(platform), ...command]);
  expect([exitCode, stderr]).toEqual([3, expect.stringMatching(ADVICE)]);
});

test('so does the install script, before it installs anything', async () => {
  const dir = tempDir();
  writeFiles(dir, { 'as-macos': 'uname() { echo Darwin; }\n' });
  const { exitCode, stderr } = await run('scripts/install', { env: { BASH_ENV: `${dir}/as-macos`, HOME: dir } });
  expect([exitCode, stderr]).toEqual([3, expect.stringMatching(ADVICE)]);
});
