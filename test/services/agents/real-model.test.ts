import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { APIS } from '../../../src/gateway/apis/index.js';
import { openGateway } from '../../../src/gateway/gateway.js';
import { shellQuote } from '../../../src/model/text.js';
import { listen } from '../../support/listen.js';
import { makeOwner } from '../../support/owner.js';
import { until } from '../../support/watch.js';
import { aiderWorker } from '../support/aider.js';
import { exported } from '../support/environment.js';

let url: string;
let llama;

beforeAll(async () => {
  const dir = exported('RELAY_TEST_LLAMA', 'llama');
  const { server, port } = await listen(createServer());
  await once(server.close(), 'close');
  url = `http://127.0.0.1:${port}`;
  // One thread, since several wait for each other on a busy machine.
  const options = `--host 127.0.0.1 --port ${port} --threads 1 --parallel 1 --n-predict 24 --temp 0 --metrics`;
  const settings = { env: { HOME: dir }, extendEnv: false, stdio: 'ignore', reject: false } as const;
  llama = execa(join(dir, 'bin/llama-server'), ['--model', join(dir, 'model.gguf'), ...options.split(' ')], settings);
  await until(() =>
    fetch(`${url}/health`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
});

afterAll(() => llama?.kill('SIGKILL'));

/** The tokens that the server read and wrote during `work`, by its own counters. They leave out what it had cached. */
async function countedDuring(work: () => Promise<unknown>): Promise<number[]> {
  const counters = async () => {
    const text = await (await fetch(`${url}/metrics`)).text();
    return ['prompt_tokens', 'tokens_predicted'].map((name) =>
      Number(new RegExp(`^llamacpp:${name}_total (.*)`, 'm').exec(text)[1]),
    );
  };
  const before = await counters();
  await work();
  return (await counters()).map((count, index) => count - before[index]);
}

const messages = [{ role: 'user', content: 'What is the capital of France?' }];

test.each([
  ['Chat Completions', 'openai', '/v1', '/chat/completions', { messages }],
  ['Responses', 'openai', '/v1', '/responses', { input: messages }],
  ['Messages', 'anthropic', '', '/v1/messages', { messages, max_tokens: 24 }],
])("%s is metered to the server's own counts, streamed or not", async (_name, api, base, path, body) => {
  const reports = [];
  const model = { api: APIS[api], baseUrl: url + base, refusal: () => undefined, report: (one) => reports.push(one) };
  const gateway = await openGateway({ allowHosts: [], model });
  const { url: inside } = await listen(createServer(gateway.accept));
  for (const stream of [true, false]) {
    const counted = await countedDuring(async () => {
      const reply = await fetch(`${inside}/model${path}`, {
        method: 'POST',
        body: JSON.stringify({ ...body, stream }),
      });
      expect(await reply.text()).toContain('Paris');
    });
    const { answered, bill } = reports.at(-1);
    expect([answered, bill.tokens.input, bill.tokens.output]).toEqual([true, ...counted]);
  }
  expect(reports.at(-1).bill.tokens.cachedInput).toBeGreaterThan(0);
  await gateway.close();
});

async function runOn(config: object) {
  const owner = await makeOwner({ ...config, limits: { attempts: 1 } });
  await owner.approve();
  const counted = await countedDuring(() => owner.runUntilIdle());
  const metered = ({ input_tokens, cache_read_tokens = 0, output_tokens }) => [
    input_tokens - cache_read_tokens,
    output_tokens,
  ];
  expect(await owner.status()).toMatchObject({ state: 'failed', commit: null });
  expect(
    Object.values(owner.result().cost)
      .filter(({ calls }) => calls > 0)
      .map(metered),
  ).toEqual([counted]);
  return owner;
}

test('a model that talks nonsense passes nothing as worker, through aider', async () => {
  const owner = await runOn(aiderWorker(url, { model: 'smollm2' }));
  expect(['no_change', 'tests_failed']).toContain(owner.result().outcome);
});

/** Gives the model's reply as the answer, word for word. */
const ASK = `const messages = [{ role: 'user', content: fs.readFileSync(0, 'utf8') }];
fetch(process.env.RELAY_MODEL_URL + '/chat/completions', { method: 'POST', body: JSON.stringify({ messages }) })
  .then((reply) => reply.json())
  .then(({ choices }) => fs.writeFileSync(process.env.RELAY_OUTPUT, choices[0].message.content));`;

test('nor as reviewer of work that is sound', async () => {
  const owner = await runOn({
    reviewer: { agent: 'command', run: `node -e ${shellQuote(ASK)}`, api: 'openai', base_url: `${url}/v1` },
  });
  const { outcome, rounds } = owner.result();
  expect([outcome, rounds[0].grade.outcome, rounds[0].review.verdict]).toEqual(['review_failed', 'passed', 'invalid']);
  expect(owner.evidence('fix-add/1/round-1/review/run-1/answer.json')).toMatch(/\w/);
});
