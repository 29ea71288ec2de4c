import { expect, test } from 'vitest';
import { NO_TOKENS } from '../../src/gateway/apis/api.js';
import { listingOf } from '../../src/gateway/price-table.js';
import { Prices } from '../../src/gateway/prices.js';

const SERVER = 'http://127.0.0.1:1';
const usageOf = (model, tokens, { bill = {}, ...source } = {}) =>
  new Prices({ prices: {}, baseUrl: SERVER, ...source }).usageOf(model, {
    tokens: { ...NO_TOKENS, ...tokens },
    ...bill,
  });

// The expected dollars are worked out by hand, from each provider's published rates for a million tokens.
test.each([
  ['claude-sonnet-4-5', { input: 10_000, cachedInput: 100_000, output: 1000 }, 0.03 + 0.03 + 0.015],
  ['claude-sonnet-4-5-20250929', { cacheWrite: 100_000, cacheWriteHour: 20_000 }, 0.08 * 3.75 + 0.02 * 6],
  ['claude-sonnet-4-5', { input: 1000, cachedInput: 300_000, output: 1000 }, 0.006 + 0.18 + 0.0225],
  ['gpt-5.5', { input: 10_000, cachedInput: 100_000, output: 1000 }, 0.05 + 0.05 + 0.03],
  ['gemini-2.5-pro', { input: 250_000, output: 1000 }, 0.625 + 0.015],
  ['anthropic/claude-sonnet-4.5', { input: 100_000 }, 0.3],
])('%s costs its public price for %j', (model, tokens, usd) => {
  const usage = usageOf(model, tokens);
  expect([usage.usd, usage.estimated_usd, usage.unpriced_tokens]).toEqual([expect.closeTo(usd, 6), undefined, 0]);
});

test("a compaction is priced apart from its call, a tier has its own rates, and a provider's own figure stands", () => {
  const passes = [{ ...NO_TOKENS, input: 180_000 }];
  expect(usageOf('claude-sonnet-4-5', { input: 30_000 }, { bill: { passes } })).toMatchObject({
    calls: 1,
    input_tokens: 210_000,
    usd: expect.closeTo(0.63),
  });
  expect(usageOf('gpt-5.5', { input: 100_000 }, { bill: { tier: 'flex' } }).usd).toBeCloseTo(0.25);
  expect(usageOf('any/model', { input: 100_000 }, { bill: { usd: 0.07 } })).toMatchObject({
    usd: 0.07,
    unpriced_tokens: 0,
  });
});

test("the owner's price wins, and a cache rate that it leaves out keeps the table's proportion", () => {
  const tokens = { input: 10_000, cachedInput: 100_000, cacheWrite: 10_000, output: 1000 };
  const at = (model, price) => usageOf(model, tokens, { prices: { [model]: price }, bill: { usd: 99 } }).usd;
  expect(at('claude-sonnet-4-5', { input: 10, output: 100 })).toBeCloseTo(0.1 + 0.1 + 0.125 + 0.1, 6);
  expect(at('claude-sonnet-4-5', { input: 10, output: 100, cachedInput: 5, cacheWrite: 0 })).toBeCloseTo(0.7, 6);
  expect(at('in-house', { input: 10, output: 100 })).toBeCloseTo(1.3, 6);
});

test.each([
  ['claude-opus-99-1', /^claude-opus-/],
  ['claude-haiku-99', /^claude-haiku-/],
  ['claude-unheard-99', /^claude-(opus|fable)-/],
  ['gpt-99.3-astra', /^gpt-[\d.]+-astra$/],
  ['gemini-99-flash-lite-preview', /^gemini-[\d.]+-flash-lite$/],
])('%s is estimated from its family, and says so', (model, relative) => {
  expect(listingOf(model, SERVER).model.id).toMatch(relative);
  const { usd, estimated_usd } = usageOf(model, { input: 1000, output: 1000 });
  expect([usd > 0, estimated_usd]).toEqual([true, usd]);
});

test('a model of no known family, and any on a subscription, is counted in tokens', () => {
  const tokens = { input: 100, cachedInput: 1000, output: 10 };
  const counted = { usd: 0, unpriced_tokens: 1110, unpriced_cache_read_tokens: 1000 };
  // An open model on an unknown server may be the owner's own, and a free one would meet no cap in dollars.
  for (const model of ['in-house', 'deepseek-r1:8b', 'mistral', 'gpt-oss-20b'])
    expect(usageOf(model, tokens), model).toMatchObject(counted);
  expect(usageOf('any/model:free', tokens, { bill: { usd: 0 } })).toMatchObject(counted);
  expect(usageOf('deepseek-reasoner', tokens, { baseUrl: 'https://api.deepseek.com' }).usd).toBeGreaterThan(0);
  expect(usageOf('claude-sonnet-4-5', tokens, { baseUrl: undefined })).toMatchObject(counted);
});
