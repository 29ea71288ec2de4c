import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { MARKUP, makeBusyOwner, startDashboard } from '../../support/dashboard.js';
import type { Owner } from '../../support/owner.js';
import { startDaemon } from '../../support/watch.js';
import { exported } from '../support/environment.js';

/** Without these the browser calls its maker. */
const QUIET = [
  '--disable-background-networking',
  '--disable-component-update',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

let browser: Browser;
let owner: Owner;
let url: URL;

beforeAll(async () => {
  owner = await makeBusyOwner();
  url = await startDashboard(owner);
  browser = await chromium.launch({ executablePath: exported('RELAY_TEST_CHROMIUM', 'chromium'), args: QUIET });
});
afterAll(() => browser?.close());

/** The test fails if the page logs an error, or asks any other origin for anything. */
async function open(path: string, options = {}) {
  const context = await browser.newContext(options);
  context.setDefaultTimeout(120_000);
  const page = await context.newPage();
  const faults: string[] = [];
  page.on('pageerror', ({ message }) => faults.push(message));
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
  page.on('request', (request) => request.url().startsWith(url.origin) || faults.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url.origin + path + url.search);
  return page;
}

test('what needs the owner comes first, and its command is copied by keyboard', async () => {
  const page = await open('/', { permissions: ['clipboard-read', 'clipboard-write'] });
  expect(await page.locator('h2').first().innerText()).toMatch(/Needs you\s+2/);
  expect(page.url()).not.toContain('token');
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
  expect(await page.locator('tr.add + tr .finding').first().innerText()).toContain('fault F1');
  expect(await page.getByRole('region', { name: 'round-1/transcript.log' }).innerText()).toContain(MARKUP);
  expect([await page.locator('main img, main script').count(), await page.title()]).toEqual([0, 'fix-add/1 · Relay']);

  appendFileSync(join(owner.home, 'evidence/asks/1/round-1/transcript.log'), 'Edited.');
  await page.goto(`${url.origin}/specs/asks/1`);
  await page.getByText('round-1/transcript.log has changed').waitFor();
});

test.each(['/', '/specs', '/specs/fix-add/1'])("%s fits a phone's width, in light and in dark", async (path) => {
  const page = await open(path, { viewport: { width: 360, height: 740 } });
  const look = () => page.evaluate(() => [document.documentElement.scrollWidth, getComputedStyle(document.body).color]);
  const light = await look();
  await page.emulateMedia({ colorScheme: 'dark' });
  const dark = await look();
  expect([light[0], dark[0]]).toEqual([360, 360]);
  expect(dark[1]).not.toBe(light[1]);
});

test('the queue and a transcript update live, with no reload', async () => {
  const page = await open('/');
  await page.evaluate(() => Object.assign(window, { loadedOnce: true }));
  await owner.approve({ id: 'slow' });
  startDaemon(owner);
  await page.locator('#queue').getByText('work-1').waitFor();
  expect(await page.evaluate('loadedOnce')).toBe(true);

  await page.locator('#queue').getByRole('link', { name: 'slow' }).click();
  const transcript = page.getByRole('region', { name: 'round-1/transcript.log' });
  const ticks = (await transcript.innerText()).split('tick').length;
  await transcript.getByText(`tick ${ticks + 10}`).waitFor();
  await owner.relay('cancel', 'slow');
  await page.locator('h1').getByText('cancelled').waitFor();
});
