import { expect, test } from 'vitest';
import { openBwrapDriver } from '../../../src/sandbox/bwrap/driver.js';
import { needsUserNamespaces } from '../../../src/sandbox/user-namespaces.js';
import { capture, MB, rigsFor, sh } from '../../sandbox/rig.js';
import { exported } from '../support/environment.js';

const rigWith = rigsFor(openBwrapDriver);
const open = async (userNamespaces?: true) =>
  (await rigWith({ memoryBytes: 2048 * MB, cpus: 2, pids: 512, userNamespaces })).open();
const browse = (flags = '') => `echo '<script>document.write(6 * 7)</script>' >page.html
  ${exported('RELAY_TEST_CHROMIUM', 'chromium')} --headless ${flags} --dump-dom "file://$PWD/page.html"`;

test("a project's tests can start Debian's Chromium with --no-sandbox", async () => {
  const { stdout, stderr } = await capture(await open(), browse('--no-sandbox'));
  expect([stdout, needsUserNamespaces(stderr)]).toEqual([expect.stringContaining('<body>42'), false]);
});

test("Chromium's own sandbox needs user namespaces, and its failure says so", async () => {
  const { stderr } = await capture(await open(), browse());
  expect(needsUserNamespaces(stderr), stderr).toBe(true);
  expect(await sh(await open(true), browse())).toContain('<body>42');
});
