import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { exported } from '../support/environment.js';

/** Without these the browser calls its maker. */
const QUIET = [
  '--disable-background-networking',
  '--disable-component-update',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

let browser: Browser;

beforeAll(async () => {
  browser = await chromium.launch({ executablePath: exported('RELAY_TEST_CHROMIUM', 'chromium'), args: QUIET });
});
afterAll(() => browser?.close());

/**
 * Opens a path of the dashboard at `url`. The test fails if the page logs an error or asks any other origin for anything,
 * unless that fits `expected`.
 */
export async function openPage(url: URL, path: string, { expected = /^$/, ...options } = {}) {
  const context = await browser.newContext(options);
  context.setDefaultTimeout(120_000);
  const page = await context.newPage();
  const faults: string[] = [];
  page.on('pageerror', ({ message }) => faults.push(message));
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
  page.on('request', (request) => request.url().startsWith(url.origin) || faults.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults.filter((fault) => !expected.test(fault))).toEqual([]);
  });
  const address = new URL(path, url);
  address.searchParams.set('token', url.searchParams.get('token'));
  await page.goto(address.href);
  return page;
}
