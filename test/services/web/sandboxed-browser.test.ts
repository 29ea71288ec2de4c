import { expect, test } from 'vitest';
import { makeRepo } from '../../support/repo.js';
import { makeBench, sh } from '../../support/workbench.js';
import { exported } from '../support/environment.js';

test("a project's tests can start Debian's Chromium", async () => {
  const at = await makeBench(makeRepo({ 'page.html': '<script>document.write(6 * 7)</script>' }));
  const browser = exported('RELAY_TEST_CHROMIUM', 'chromium');
  const command = `${browser} --headless --dump-dom "file://$PWD/page.html"`;
  expect(await sh(await at.open(await at.prepare()), command)).toContain('<body>42');
});
