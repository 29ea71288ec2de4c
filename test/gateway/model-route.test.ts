import { createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { anthropic } from '../../src/gateway/apis/anthropic.js';
import { google } from '../../src/gateway/apis/google.js';
import { openai } from '../../src/gateway/apis/openai.js';
import { openGateway } from '../../src/gateway/gateway.js';
import { priceOf, usageOf } from '../../src/gateway/meter.js';
import { listen } from '../support/listen.js';
import { type Move, startModelServer } from '../support/model-server.js';
import { until } from '../support/watch.js';

const KEY = 'made-up-key-4471';
const TOKENS = { input: 700, cached: 300, output: 50 };

const APIS = [
  {
    name: 'Anthropic',
    api: anthropic,
    path: () => '/v1/messages',
    body: (stream) => ({ model: 'm', stream, messages: [], tools: [{ name: 'Bash' }] }),
    hosted: { type: 'web_search_20250305', name: 'web_search' },
    fetching: { messages: [{ role: 'user', content: [{ source: { type: 'url', url: 'https://example.com' } }] }] },
  },
  {
    name: 'OpenAI',
    api: openai,
    path: () => '/responses',
    body: (stream) => ({ model: 'm', stream, input: [], tools: [{ type: 'function', name: 'exec_command' }] }),
    hosted: { type: 'web_search' },
    fetching: { input: [{ content: [{ image_url: 'https://example.com' }] }] },
  },
  {
    name: 'Google',
    api: google,
    path: (stream) => `/v1beta/models/m:${stream ? 'streamGenerateContent?alt=sse' : 'generateContent'}`,
    body: () => ({ contents: [], tools: [{ functionDeclarations: [{ name: 'run_shell_command' }] }] }),
    hosted: { googleSearch: {} },
    fetching: { contents: [{ parts: [{ fileData: { fileUri: 'https://example.com' } }] }] },
  },
];

describe.each(APIS)('$name', ({ api, path, body, hosted, fetching }) => {
  async function open(move: Move = {}, refusal?: string) {
    const server = await startModelServer(() => ({ tokens: TOKENS, ...move }));
    const reports = [];
    const model = { api, baseUrl: server.url, key: KEY, refusal: () => refusal, report: (one) => reports.push(one) };
    const gateway = await openGateway({ allowHosts: [], model });
    onTestFinished(() => gateway.close());
    const { url } = await listen(createServer(gateway.accept));
    const post = (to = path(true), content: object = body(true)) =>
      fetch(`${url}/model${to}`, { method: 'POST', body: JSON.stringify(content), headers: { cookie: 'smuggled' } });
    return { calls: server.calls, reports, post };
  }

  test.each([true, false])('adds the key and meters the reply (streamed: %s)', async (stream) => {
    const { post, calls, reports } = await open();
    expect(await (await post(path(stream), body(stream))).text()).toContain('Done.');
    expect(calls).toMatchObject([{ key: KEY }]);
    expect(calls[0].headers.cookie).toBeUndefined();
    const tokens = { input: 700, cachedInput: 300, cacheWrite: 0, output: 50 };
    expect(reports).toEqual([{ model: 'm', answered: true, tokens }]);
  });

  test('passes a stream on before it ends, and charges for one that the agent drops', async () => {
    const { post, reports } = await open({ pause: new Promise(() => {}) });
    const reader = (await post()).body.getReader();
    expect(Buffer.from((await reader.read()).value).toString()).toContain('data:');
    await reader.cancel();
    const { tokens, answered } = await until(() => reports[0]);
    expect([answered, tokens.input > 0, tokens.output > 0]).toEqual([false, true, true]);
  });

  test("strips the provider's own tools, and refuses other paths and remote content", async () => {
    const { post, calls } = await open();
    await (await post(path(true), { ...body(true), tools: [...body(true).tools, hosted] })).text();
    expect(JSON.parse(calls[0].raw).tools).toEqual(body(true).tools);
    expect((await post('/v1/files')).status).toBe(404);
    expect((await post(path(true), { ...body(true), ...fetching })).status).toBe(400);
    expect(calls).toHaveLength(1);
  });

  test('makes no call once the budget is spent', async () => {
    const { post, calls } = await open({}, 'It is spent.');
    expect([(await post()).status, calls]).toEqual([402, []]);
  });

  test.each([
    [{ status: 401 }, 'bad_key'],
    [{ status: 429, headers: { 'retry-after': '60' } }, 'rate_limited'],
    [{ status: 500 }, 'outage'],
    [{ cut: true }, 'outage'],
    [{ status: 400 }, 'rejected'],
  ])('tells %j as %s, and never repeats the key', async (move, kind) => {
    const { post, reports } = await open({ ...move, say: `Refused ${KEY}.` });
    const reply = await post();
    const text = reply.ok ? await reply.text().catch(() => '') : await reply.text();
    const { fault } = await until(() => reports[0]);
    expect([fault.kind, fault.retryAt > new Date()]).toEqual([kind, kind === 'rate_limited']);
    if (!reply.ok) expect(text + fault.detail).not.toContain(KEY);
  });
});

test('a known price gives dollars, and an unknown one is counted in tokens', () => {
  const prices = { 'model-a': { input: 2, output: 10, cachedInput: 1 } };
  const tokens = { input: 1e6, cachedInput: 1e6, cacheWrite: 0, output: 1e5 };
  expect(usageOf(tokens, priceOf(prices, 'model-a-20260101'))).toMatchObject({ usd: 4, unpriced_tokens: 0 });
  expect(usageOf(tokens, priceOf(prices, 'model-b'))).toMatchObject({ usd: 0, unpriced_tokens: 2.1e6 });
});
