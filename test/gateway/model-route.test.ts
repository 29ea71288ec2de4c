import { createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { anthropic } from '../../src/gateway/apis/anthropic.js';
import { google } from '../../src/gateway/apis/google.js';
import { openai } from '../../src/gateway/apis/openai.js';
import { openGateway } from '../../src/gateway/gateway.js';
import { listen } from '../support/listen.js';
import { type Move, startModelServer } from '../support/model-server.js';
import { googleQuota, REFUSALS } from '../support/provider-errors.js';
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
    name: 'Chat Completions',
    api: openai,
    path: () => '/chat/completions',
    body: (stream) => ({ model: 'm', stream, messages: [], tools: [{ type: 'function', function: { name: 'bash' } }] }),
    hosted: { type: 'openrouter:web_search' },
    fetching: { messages: [{ content: [{ type: 'image_url', image_url: { url: 'https://example.com' } }] }] },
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

async function openRoute({ api, path, body }, move: Move = {}, refusal?: string) {
  const server = await startModelServer(() => ({ tokens: TOKENS, ...move }));
  const reports = [];
  const model = { api, baseUrl: server.url, key: KEY, refusal: () => refusal, report: (one) => reports.push(one) };
  const gateway = await openGateway({ allowHosts: [], model });
  onTestFinished(() => gateway.close());
  const { url } = await listen(createServer(gateway.accept));
  const headers = { cookie: 'smuggled', 'anthropic-new-feature': 'on' };
  const post = (to = path(true), content: object = body(true)) =>
    fetch(`${url}/model${to}`, { method: 'POST', body: JSON.stringify(content), headers });
  return { calls: server.calls, reports, post };
}

describe.each(APIS)('$name', ({ api, path, body, hosted, fetching }) => {
  const open = (move?: Move, refusal?: string) => openRoute({ api, path, body }, move, refusal);

  test.each([true, false])('adds the key and meters the reply (streamed: %s)', async (stream) => {
    const { post, calls, reports } = await open();
    expect(await (await post(path(stream), body(stream))).text()).toContain('Done.');
    expect(calls).toMatchObject([{ key: KEY }]);
    expect(calls[0].headers.cookie).toBeUndefined();
    const tokens = { input: 700, cachedInput: 300, cacheWrite: 0, output: 50 };
    expect(reports).toEqual([{ model: 'm', tools: true, answered: true, bill: { tokens } }]);
  });

  test('passes a stream on before it ends, and charges for one that the agent drops', async () => {
    const { post, reports } = await open({ pause: new Promise(() => {}) });
    const reader = (await post()).body.getReader();
    expect(Buffer.from((await reader.read()).value).toString()).toContain('data:');
    await reader.cancel();
    const { bill, answered } = await until(() => reports[0]);
    expect([answered, bill.tokens.input > 0, bill.tokens.output > 0]).toEqual([false, true, true]);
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

const [MESSAGES, RESPONSES, CHAT, GOOGLE] = APIS;

async function reportOf(wire, move: Move) {
  const { post, reports, calls } = await openRoute(wire, move);
  await (await post()).text();
  return { ...(await until(() => reports[0])), call: calls[0] };
}

const failed = (error: object) => ({ body: { type: 'response.failed', response: { status: 'failed', error } } });
const invalid = (message: string) => ({ status: 400, say: message });

test.each([
  ...Object.entries(REFUSALS).map(([name, { api, move, cause }]) => [
    name,
    { anthropic: MESSAGES, openai: RESPONSES, google: GOOGLE }[api],
    move,
    cause,
  ]),
  ['an overload', MESSAGES, { status: 529 }, 'outage'],
  ['an overload within a stream', MESSAGES, { body: { type: 'error', error: { type: 'overloaded_error' } } }, 'outage'],
  ['a request that quotes the words', MESSAGES, invalid('Your credit: "Your credit balance is too low"'), 'rejected'],
  ['a redirect', MESSAGES, { status: 308 }, 'bad_agent'],
  ['slow_down', RESPONSES, failed({ code: 'slow_down' }), 'rate_limited'],
  ['cyber_policy', RESPONSES, failed({ code: 'cyber_policy' }), 'rejected'],
  ["a project's limit", RESPONSES, failed({ code: 'project_spend_limit_exceeded' }), 'no_credit'],
  [
    'a lost item',
    RESPONSES,
    { status: 404, body: { error: { message: 'Item not found.', param: 'input' } } },
    'rejected',
  ],
  [
    "OpenRouter's empty account",
    CHAT,
    { body: { error: { code: 402, message: 'Insufficient credits' } } },
    'no_credit',
  ],
  ["OpenRouter's unknown model", CHAT, invalid('a/b is not a valid model ID'), 'bad_agent'],
  [
    'a picture for a blind model',
    CHAT,
    { status: 404, say: 'No endpoints found that support image input' },
    'rejected',
  ],
  [
    'flagged input',
    CHAT,
    { status: 403, body: { error: { code: 403, metadata: { flagged_input: 'a' } } } },
    'rejected',
  ],
  [
    "a request beyond the account's limit",
    RESPONSES,
    { status: 429, say: 'Request too large for gpt-5.5' },
    'bad_agent',
  ],
  ["Ollama's unknown model", CHAT, { status: 404, body: { error: 'model "m" not found' } }, 'bad_agent'],
  ['a quota for the minute', GOOGLE, googleQuota('GenerateRequestsPerMinutePerProjectPerModel', 10), 'rate_limited'],
  ['a model that the plan lacks', GOOGLE, googleQuota('GenerateRequestsPerMinutePerProjectPerModel', 0), 'no_credit'],
  ['a wrong key', GOOGLE, { status: 400, body: [{ error: { details: [{ reason: 'API_KEY_INVALID' }] } }] }, 'bad_key'],
])('tells %s from the rest', async (_name, wire, move, kind) => {
  expect((await reportOf(wire, move)).fault.kind).toBe(kind);
});

test('a stream that the provider cuts is not charged for its request, and what is charged is an estimate', async () => {
  const { post, reports } = await openRoute(RESPONSES, { cut: true });
  const reply = await post(RESPONSES.path(), { ...RESPONSES.body(true), instructions: 'word '.repeat(100_000) });
  await reply.text().catch(() => '');
  const { bill, fault } = await until(() => reports[0]);
  expect([fault.kind, bill]).toMatchObject(['outage', { estimated: true, tokens: { input: 0, cachedInput: 0 } }]);
});

test("bills Anthropic's hour-long cache and its compactions, and passes on its headers", async () => {
  const iterations = [
    { type: 'compaction', input_tokens: 180_000, output_tokens: 3500 },
    { type: 'message', input_tokens: 20, output_tokens: 5 },
  ];
  const cache = { cache_creation_input_tokens: 90, cache_creation: { ephemeral_1h_input_tokens: 60 } };
  const usage = { input_tokens: 20, output_tokens: 5, ...cache, iterations };
  const { bill, call } = await reportOf(MESSAGES, { body: { type: 'message', usage } });
  expect(bill).toEqual({
    tokens: { input: 20, cachedInput: 0, cacheWrite: 90, cacheWriteHour: 60, output: 5 },
    passes: [{ input: 180_000, cachedInput: 0, cacheWrite: 0, output: 3500 }],
  });
  expect(call.headers['anthropic-new-feature']).toBe('on');
});

test("bills OpenAI's cache writes and tier, and takes OpenRouter's own price", async () => {
  const usage = {
    prompt_tokens: 100,
    prompt_tokens_details: { cached_tokens: 60, cache_write_tokens: 30 },
    completion_tokens: 5,
    cost: 0.25,
  };
  const body = { choices: [{ finish_reason: 'stop' }], service_tier: 'priority', usage };
  const tokens = { input: 10, cachedInput: 60, cacheWrite: 30, output: 5 };
  expect((await reportOf(CHAT, { body })).bill).toEqual({ tokens, tier: 'priority', usd: 0.25 });
});

test('a router is not asked to search the web, or to fetch a document', async () => {
  const { post, calls } = await openRoute(CHAT);
  const ask = (more: object) => post(CHAT.path(), { ...CHAT.body(false), ...more });
  expect((await ask({ plugins: [{ id: 'web' }], web_search_options: {}, models: ['m:online'] })).status).toBe(200);
  expect(JSON.parse(calls[0].raw)).toEqual(CHAT.body(false));
  expect((await ask({ model: 'openai/gpt-5.5:online' })).status).toBe(400);
  expect((await ask({ messages: [{ content: [{ file: { file_data: 'https://example.com/a.pdf' } }] }] })).status).toBe(
    400,
  );
  expect(calls).toHaveLength(1);
});
