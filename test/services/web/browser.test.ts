import { once } from 'node:events';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { MARKUP, makeBusyOwner, startDashboard } from '../../support/dashboard.js';
import { makeOwner, type Owner } from '../../support/owner.js';
import { journalOf, startDaemon, until } from '../../support/watch.js';
import { openPage } from './browser.js';

let owner: Owner;
let url: URL;

beforeAll(async () => {
  owner = await makeBusyOwner();
  url = await startDashboard(owner);
});

const open = (path: string, options = {}) => openPage(url, path, options);

/** Some other server, which keeps what it was sent. It answers everything, or nothing. */
async function listen(port: number, answers = true) {
  const received: string[] = [];
  const other = createServer((request, response) => {
    received.push(JSON.stringify([request.url, request.headers]));
    if (answers) response.end();
  });
  await once(other.listen(port, '127.0.0.1'), 'listening');
  onTestFinished(() => other.close().closeAllConnections());
  return { other, received };
}

test('what needs the owner comes first, and its command is copied by keyboard', async () => {
  const page = await open('/', { permissions: ['clipboard-read', 'clipboard-write'] });
  expect(await page.locator('h2').first().innerText()).toMatch(/Needs you\s+2/);
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await page.keyboard.press('Tab');
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await page.getByText('Copied').waitFor();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe("relay answer asks 'YOUR ANSWER'");
});

test("an attempt's page has its rounds, a finding on its line and its verification, with agent text as text", async () => {
  const page = await open('/specs/fix-add/1');
  await page.getByText('Signatures, hashes and the verdict hold').waitFor();
  expect(await page.locator('#timeline li').allInnerTexts()).toHaveLength(11);
  await page.locator('#round-1 summary').first().click();
  expect(await page.locator('tr.add + tr .finding').first().innerText()).toContain('fault F1');
  expect(await page.getByRole('region', { name: 'round-1/transcript.log' }).innerText()).toContain(MARKUP);
  expect([await page.locator('main img, main script').count(), await page.title()]).toEqual([0, 'fix-add/1 · Relay']);
});

test('a badge does not outlive an edit of the evidence, even under a selection', async () => {
  const page = await open('/specs/asks/1', { expected: /status of 500/ });
  const evidence = page.locator('#evidence');
  await evidence.getByText("against this home's key").waitFor();
  await evidence.getByText('verified').selectText();
  appendFileSync(join(owner.home, 'evidence/asks/1/round-1/transcript.log'), 'Edited.');
  await evidence.getByText('round-1/transcript.log has changed').waitFor();
  expect(await page.locator('.badge', { hasText: /^verified$/ }).count()).toBe(0);

  const result = join(owner.home, 'evidence/asks/1/result.json');
  const before = readFileSync(result);
  writeFileSync(result, 'Edited.');
  await page.getByText('This cannot be shown').waitFor();
  writeFileSync(result, before);
  await evidence.getByText('does not verify').waitFor();
});

test("an export's page is green only against a key that came from elsewhere", async () => {
  const [file, html] = ['export.tar', 'page.html'].map((name) => join(owner.dir, name));
  await owner.relay('export', 'fix-add/1', '-o', file);
  const page = await open('/', { expected: /^file:/ });
  const shown = async (reader: Owner, ...flags: string[]) => {
    await reader.relay('show', file, '--html', html, ...flags);
    await page.goto(`file://${html}`);
    return [await page.locator('#evidence .badge.good').count(), await page.locator('#evidence').innerText()];
  };
  expect(await shown(owner)).toEqual([1, expect.stringContaining("this home's key")]);
  const auditor = await makeOwner();
  expect(await shown(auditor)).toEqual([0, expect.stringMatching(/self signed.*the file itself carries.*--key/s)]);
  expect(await shown(auditor, '--key', join(owner.home, 'evidence.pub'))).toEqual([
    1,
    expect.stringContaining('that was given'),
  ]);
});

test('another server on 127.0.0.1 gets no token from the browser', async () => {
  const { other, received } = await listen(0);
  const address = `http://127.0.0.1:${other.address().port}/`;
  const page = await open('/', { expected: new RegExp(address) });
  await page.getByRole('link', { name: 'Specs', exact: true }).click();
  await page.getByRole('heading', { name: 'All specs' }).waitFor();
  await page.evaluate((to) => location.assign(to), address);
  // Chromium may never finish closing a page that is in mid-navigation.
  await page.waitForURL(address);
  expect(received).not.toEqual([]);
  expect(received.join()).not.toContain(url.searchParams.get('token'));
  expect(await page.context().cookies()).toEqual([]);
});

test.each(['/', '/specs', '/specs/fix-add/1', '/specs/fix-add/compare'])(
  "%s fits a phone's width, in light and in dark",
  async (path) => {
    const page = await open(path, { viewport: { width: 360, height: 740 } });
    const look = () =>
      page.evaluate(() => [document.documentElement.scrollWidth, getComputedStyle(document.body).color]);
    const light = await look();
    await page.emulateMedia({ colorScheme: 'dark' });
    const dark = await look();
    expect([light[0], dark[0]]).toEqual([360, 360]);
    expect(dark[1]).not.toBe(light[1]);
  },
);

test('the queue and a transcript update live, and nothing runs on the page once the daemon is killed', async () => {
  const page = await open('/');
  await page.evaluate(() => Object.assign(window, { loadedOnce: true }));
  await owner.approve({ id: 'slow' });
  const daemon = startDaemon(owner);
  await page.locator('#queue').getByText('work-1').waitFor();
  expect(await page.evaluate('loadedOnce')).toBe(true);

  await page.locator('#queue').getByRole('link', { name: 'slow' }).click();
  const transcript = page.getByRole('region', { name: 'round-1/transcript.log' });
  const ticks = (await transcript.innerText()).split('tick').length;
  await transcript.getByText(`tick ${ticks + 10}`).waitFor();

  await page.locator('h1').selectText();
  daemon.process.kill('SIGKILL');
  await page.locator('#daemon').getByText('No daemon').waitFor();
  await page.getByText('Not updated under the selection').waitFor();
  expect(await page.evaluate(() => String(getSelection()))).toContain('slow');
  await page.evaluate(() => getSelection().removeAllRanges());
  await page.locator('h1').getByText('interrupted').waitFor();
  expect(await page.locator('#timeline').innerText()).toMatch(/work round 1\s+unfinished\s+interrupted/);
  expect(await owner.status('slow')).toMatchObject({ state: 'queued', reason: expect.stringContaining('interrupted') });
  expect(await (await fetch(`${url.origin}/metrics${url.search}`)).text()).toContain('relay_specs{state="running"} 0');
  expect(await owner.relay('show', 'slow')).toMatch(/slow\/1 +interrupted.*work-1 unfinished/s);
  expect(
    JSON.parse((await owner.try('verify', '--json')).stdout).problems.filter(({ where }) => where !== 'asks/1'),
  ).toEqual([]);

  startDaemon(owner);
  await page.locator('h1').getByText('running').waitFor();
  await until(() => journalOf(owner, 'slow').some(({ type }) => type === 'resumed'));
  await page
    .locator('#timeline')
    .getByText(/Relay was interrupted\.$/)
    .waitFor();
  await owner.relay('cancel', 'slow');
  await page.locator('h1').getByText('cancelled').waitFor();
});

test('a page says so when its server is gone, gives the next server on the port no token, and revives with its own', async () => {
  const server = owner.try('daemon', '--ui', '0');
  onTestFinished(() => void server.kill('SIGKILL'));
  const address = new URL(url);
  address.port = /127\.0\.0\.1:(\d+)/.exec(String((await once(server.stderr, 'data'))[0]))[1];
  const page = await openPage(address, '/', { expected: /ERR_CONNECTION|ERR_EMPTY/ });
  await page.getByText('Daemon running').waitFor();
  await page.locator('#needs-title').selectText();
  server.kill('SIGKILL');
  await page.getByText('Not live').waitFor();
  expect(await page.getByText('Daemon running').isVisible()).toBe(false);

  await server;
  const { other, received } = await listen(Number(address.port));
  await until(() => received.length > 1);
  await page.getByRole('link', { name: 'Specs', exact: true }).click();
  const before = received.length;
  await until(() => received.length > before + 1);
  expect(received.join()).not.toContain(url.searchParams.get('token'));
  expect(await page.getByText('Not live').isVisible()).toBe(true);

  other.close().closeAllConnections();
  await startDashboard(owner, '--port', address.port);
  await page.locator('#daemon').getByText('No daemon').waitFor();
  await page.getByText('Not live').waitFor({ state: 'hidden' });
});

test('a tab that was hidden follows no link until its server has answered again', async () => {
  const server = owner.try('ui', '--port', '0');
  onTestFinished(() => void server.kill('SIGKILL'));
  const address = new URL(String((await once(server.stdout, 'data'))[0]));
  const page = await openPage(address, '/', { expected: /ERR_CONNECTION|ERR_EMPTY/ });
  // A headless browser never hides a tab. The page reads `hidden` between two updates, so then none is under way.
  await page.evaluate(
    () =>
      new Promise<void>((wasRead) => {
        const get = () => {
          wasRead();
          return true;
        };
        Object.defineProperty(document, 'hidden', { configurable: true, get });
      }),
  );
  server.kill('SIGKILL');
  await server;
  const { other, received } = await listen(Number(address.port), false);
  await page.evaluate(() => {
    Reflect.deleteProperty(document, 'hidden');
    document.dispatchEvent(new Event('visibilitychange'));
  });
  await until(() => received.length > 0);
  const specs = page.getByRole('link', { name: 'Specs', exact: true });
  const followed = await specs.evaluate((link) =>
    link.dispatchEvent(new MouseEvent('click', { bubbles: true, cancelable: true })),
  );
  expect(followed).toBe(false);
  expect(received.join()).not.toContain(address.searchParams.get('token'));

  other.close().closeAllConnections();
  await page.getByText('Not live').waitFor();
  await startDashboard(owner, '--port', address.port);
  await page.getByText('Not live').waitFor({ state: 'hidden' });
  await specs.click();
  await page.getByRole('heading', { name: 'All specs' }).waitFor();
});
