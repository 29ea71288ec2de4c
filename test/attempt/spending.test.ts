import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startModelServer } from '../support/model-server.js';
import { makeOwner } from '../support/owner.js';
import { tempDir } from '../support/temp.js';
import { clearOfMidnight } from '../support/watch.js';

/** In the place of a vendor's CLI: it calls the model until the gateway says no. */
const LOOPING_CLI = `#!/usr/bin/env node
require('node:fs').writeFileSync('src/begun', 'half');
const body = JSON.stringify({ model: 'm', messages: [], tools: [{ name: 'Bash' }] });
const call = () => fetch(process.env.ANTHROPIC_BASE_URL + '/v1/messages', { method: 'POST', body });
(async () => { for (let reply; (reply = await call()).ok; ) await reply.text(); process.exit(1); })();
`;
/** A call uses 1,100 tokens, and at these prices costs $0.20. */
const PRICES = { m: { input: 100, output: 1000 } };

async function spend(config: object, move = {}) {
  const bin = join(tempDir(), 'cli');
  writeFileSync(bin, LOOPING_CLI, { mode: 0o755 });
  const { url, calls } = await startModelServer(() => move);
  const owner = await makeOwner({ worker: { agent: 'claude', bin, base_url: url }, concurrency: 1, ...config });
  owner.env.ANTHROPIC_API_KEY = 'made-up-key-9901';
  await owner.approve();
  return { owner, calls };
}

test('a model with no known price is capped by tokens, a cache read counting as a tenth, and status says so', async () => {
  const tokens = { input: 100, cached: 9000, output: 100 };
  const { owner, calls } = await spend({ limits: { tokens: 3000 } }, { tokens });
  await owner.runUntilIdle();
  expect([calls.length, owner.result().outcome]).toEqual([3, 'over_budget']);
  expect(await owner.relay('status')).toMatch(/limits\.tokens.*worker 27,600 tokens at an unknown/s);
  // What it had made is kept for the next budget.
  await owner.relay('retry', 'fix-add');
  await owner.runUntilIdle();
  const { seed } = JSON.parse(owner.evidence('fix-add/2/launch.json'));
  expect([seed.failure, await owner.relay('diff', 'fix-add/1')]).toEqual([
    expect.stringContaining('cut off'),
    expect.stringContaining('+half'),
  ]);
});

test('the daily cap holds for all specs together, and burns no attempt', async () => {
  await clearOfMidnight();
  const { owner, calls } = await spend({ prices: PRICES, limits: { usd: 0.5, daily_usd: 0.9 } });
  await owner.approve({ id: 'second' });
  await owner.runUntilIdle();
  expect(calls).toHaveLength(5);
  expect((await owner.status()).reason).toContain('limits.usd');
  const waiting = { state: 'queued', attempts: 1, reason: expect.stringContaining('limits.daily_usd') };
  expect(await owner.status('second')).toMatchObject(waiting);
});
