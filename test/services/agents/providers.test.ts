import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listen } from '../../support/listen.js';
import { type Move, runsOnce, startModelServer } from '../../support/model-server.js';
import { NODE_POLICY } from '../../support/owner.js';
import { REFUSALS } from '../../support/provider-errors.js';
import { FIX_ADD } from '../../support/repo.js';
import { tempDir } from '../../support/temp.js';
import { journalOf, startDaemon, until, untilState } from '../../support/watch.js';
import { ownerWithVendors, vendorAgent } from '../support/vendors.js';

const suspensionsOf = (owner) => journalOf(owner).flatMap(({ type, data }) => (type === 'suspended' ? data : []));

test.each([
  ['claude', 'anthropic'],
  ['codex', 'openai'],
  ['gemini', 'google'],
] as const)('%s: what no retry mends pauses the home, says why, and spends no attempt', async (name, api) => {
  let refusal: Move | undefined;
  const server = await startModelServer((call) => refusal ?? runsOnce(FIX_ADD)(call));
  const owner = await ownerWithVendors();
  owner.configure({
    worker: vendorAgent(name, server),
    concurrency: 1,
    limits: { attempts: 1 },
    ...owner.notifyConfig,
  });
  await owner.approve();
  await owner.approve({ id: 'second' });

  for (const { move, cause, says } of Object.values(REFUSALS).filter((one) => one.api === api)) {
    refusal = move;
    await owner.runUntilIdle();
    expect(owner.notices().at(-1)).toMatchObject({ event: 'paused', message: expect.stringContaining(says) });
    const { specs, needs } = JSON.parse(await owner.relay('status', '--json'));
    expect(needs).toMatchObject([{ code: cause, detail: expect.stringContaining(says) }]);
    expect(specs.map(({ state, attempts }) => `${state} ${attempts}`).sort()).toEqual(['queued 0', 'queued 1']);
  }
  refusal = undefined;
  await owner.relay('cancel', 'second');
  await owner.runUntilIdle();
  expect(await owner.status()).toMatchObject({ state: 'passed', attempts: 1 });
});

test('an overload is waited out on default settings, holding new launches, and a good call resets the count', async () => {
  let isOver = false;
  const server = await startModelServer(({ results }) => {
    const tries = suspensionsOf(owner).length;
    if (isOver) return results.join().includes('FIXED') ? {} : { run: `${FIX_ADD}; echo FIXED` };
    const body = { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } };
    return tries === 6 && results.length === 0 ? { run: 'echo answered' } : { status: 529, body };
  });
  const owner = await ownerWithVendors({ worker: vendorAgent('claude', server) });
  await owner.approve();
  startDaemon(owner);
  // `relay resume` cuts each wait short.
  for (let tries = 1; tries <= 6; tries += 1) {
    await until(() => suspensionsOf(owner).length >= tries);
    if (tries === 1) await owner.approve({ id: 'second' });
    if (tries === 6) expect(await owner.status('second')).toMatchObject({ state: 'queued', attempts: 0 });
    if (suspensionsOf(owner).length === tries) await owner.relay('resume');
  }
  await until(() => suspensionsOf(owner).length >= 7);
  isOver = true;
  await untilState(owner, 'passed');
  await untilState(owner, 'passed', 'second');

  const tries = suspensionsOf(owner).slice(0, 7);
  expect(tries.map((one) => `${one.cause} ${one.try}`)).toEqual([1, 2, 3, 4, 5, 6, 1].map((n) => `outage ${n}`));
  expect(await owner.status()).toMatchObject({ attempts: 1 });
});

test('a cached conversation of 300 calls is metered to its public price, and fits the default cap', async () => {
  const countsOf = (turn) => ({ input: 4, written: 1500, cached: 20_000 + 150 * turn, output: 200 });
  let calls = 0;
  const server = await startModelServer(() => {
    calls += 1;
    return { tokens: countsOf(calls), run: calls === 1 ? FIX_ADD : calls < 300 ? `: ${calls}` : undefined };
  });
  const owner = await ownerWithVendors({ worker: vendorAgent('claude', server) });
  await owner.approve();
  await owner.runUntilIdle();

  const { outcome, cost } = owner.result();
  expect([outcome, cost.worker.calls]).toEqual(['passed', 300]);
  // Anthropic's rates for this model, in dollars for a million tokens.
  const priceOf = ({ input, written, cached, output }) =>
    (3 * input + 3.75 * written + 0.3 * cached + 15 * output) / 1e6;
  const price = Array.from({ length: 300 }, (_, turn) => priceOf(countsOf(turn + 1))).reduce((a, b) => a + b);
  const [, own] = /"total_cost_usd":([\d.]+)/.exec(owner.evidence('fix-add/1/round-1/transcript.log'));
  for (const expected of [price, Number(own)]) expect(Math.abs(cost.worker.usd / expected - 1)).toBeLessThan(0.001);
  expect(cost.worker.cache_read_tokens / cost.worker.input_tokens).toBeGreaterThan(0.96);
});

test('a model that the table lacks is estimated and capped, and its work goes on when the cap is raised', async () => {
  const tokens = { input: 100_000, cached: 0, output: 100_000 };
  const server = await startModelServer((call) =>
    call.prompt.includes('cut off') ? runsOnce(FIX_ADD)(call) : { run: 'echo half >src/begun', tokens },
  );
  const worker = vendorAgent('claude', server, { model: 'claude-opus-99' });
  const owner = await ownerWithVendors({ worker });
  expect(await owner.relay('doctor', '--quick')).toMatch(
    /lacks claude-opus-99.*estimated at the price of claude-opus-/,
  );
  await owner.approve();
  startDaemon(owner);
  await untilState(owner, 'failed');
  expect(await owner.relay('status')).toMatch(/by an estimate.*limits\.usd is 10.*Raise.*\(estimated\)/s);
  const { calls } = (await owner.status()).cost.worker;

  owner.configure({ worker, limits: { usd: 20 } });
  await untilState(owner, 'passed');
  expect(owner.repo.git('diff', '--name-only', 'main', 'relay/fix-add')).toBe('src/add.js\nsrc/begun');
  expect((await owner.status()).cost.worker.calls).toBe(calls + 2);
  await owner.relay('verify');
});

test("Claude Code's WebFetch reads an allowed host, and no one is advised to allow a model's", async () => {
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(tempDir(), name));
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=docs -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const page = (_, response) => response.setHeader('content-type', 'text/plain').end('THE-PAGE-ITSELF');
  const { port } = await listen(createServer({ key: readFileSync(key), cert: readFileSync(cert) }, page));
  const fetching = (url) => ({ tool: { name: 'WebFetch', input: { url, prompt: 'Quote it.' } } });
  const server = await startModelServer(
    ({ results }) => [fetching(`https://127.0.0.1:${port}/`), fetching(server.url)][results.length] ?? {},
  );
  const policy = { ...NODE_POLICY, allow_hosts: [`127.0.0.1:${port}`] };
  const owner = await ownerWithVendors({ worker: vendorAgent('claude', server), policy, limits: { attempts: 1 } });
  owner.env.NODE_EXTRA_CA_CERTS = cert;
  await owner.approve();
  await owner.runUntilIdle();

  expect(server.calls.some(({ raw }) => raw.includes('THE-PAGE-ITSELF'))).toBe(true);
  const { rounds, reason } = owner.result();
  const hosts = rounds[0].worker.hosts.map((one) => `${one.host}:${one.port} ${one.allowed}`);
  expect(hosts).toEqual([`127.0.0.1:${port} true`, `${new URL(server.url).host} false`]);
  expect(reason).toContain('It serves models');
  expect(reason).not.toContain('allow_hosts');
});

test('`doctor --live` calls for each role, gives the cost, and checks it against the count of the CLI', async () => {
  let move: Move = { say: 'OK', tokens: { input: 1000, cached: 9000, output: 100 } };
  const server = await startModelServer(() => move);
  const [worker, reviewer, planner] = (['claude', 'codex', 'gemini'] as const).map((name) => vendorAgent(name, server));
  const owner = await ownerWithVendors({ worker, reviewer, planner });
  const live = async () => {
    const { stdout, exitCode } = await owner.try('doctor', '--quick', '--live', '--json');
    const lines = JSON.parse(stdout).findings.map(({ level, topic, message }) => `${level} ${topic}: ${message}`);
    return { exitCode, said: lines.join('\n') };
  };

  const { exitCode, said } = await live();
  expect([exitCode, server.calls.length], said).toEqual([0, 3]);
  expect(said).toContain('ok worker: claude-sonnet-4-5 answered, in 1 call: $0.0072, 10,100 tokens.');
  expect(said).toContain('ok worker: claude itself counts 10,100 tokens and $0.0072, which agrees.');
  expect(said).toContain('ok reviewer: codex itself counts 10,100 tokens, which agrees.');
  expect(said).toContain('ok planner: gemini itself counts 10,100 tokens, which agrees.');
  expect(said).toContain('ok acceptor: It is the same agent as reviewer.');

  owner.configure({ worker, prices: { [worker.model]: { input: 30, output: 150 } } });
  expect((await live()).said).toMatch(/warning worker: claude itself counts .* which differs/);
  move = REFUSALS['an empty Anthropic account'].move;
  expect(await live()).toEqual({
    exitCode: 3,
    said: expect.stringMatching(/problem worker: The live call failed.*too low/),
  });
});
