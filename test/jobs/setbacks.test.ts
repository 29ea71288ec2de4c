import { join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { runJob } from '../../src/jobs/run-job.js';
import { setPaused } from '../../src/store/pause.js';
import { inRuntime, job, makeShop, SHOP_CONFIG } from '../landing/shop.js';
import { startDashboard } from '../support/dashboard.js';
import { startModelServer } from '../support/model-server.js';
import { clearOfMidnight, inStore, startDaemon, until } from '../support/watch.js';
import { KINDS, modelAgent, PRICES } from './kinds.js';

const KEY = 'made-up-key-4471';
vi.stubEnv('ANTHROPIC_API_KEY', KEY);

const NEVER = new Promise(() => {});
const LIMITED = { status: 429, headers: { 'retry-after': '3600' } };

describe.each(Object.entries(KINDS))('%s', (_name, kind) => {
  let owner;
  let server;
  let configure;
  let model;

  /** One run in this process. It does not sit out an earlier setback's wait, unless it is `patient`. */
  const run = (name, { signal = new AbortController().signal, patient = false } = {}) =>
    inRuntime(owner, (runtime) => {
      const real = kind.job(runtime, name);
      const hurried = { ...real, state: () => real.state() && { ...real.state(), suspension: null } };
      return runJob({ ...runtime, configuredAt: 0 }, patient ? real : hurried, { signal });
    });
  const outcome = (name) => inRuntime(owner, async (runtime) => kind.outcome(runtime, name));

  /** Has the model hang, and does `act` once it has been called. */
  function whileCalled(act) {
    let acted;
    model = () => {
      acted = act();
      return { pause: NEVER };
    };
    return () => acted;
  }

  beforeAll(async () => {
    server = await startModelServer(() => model());
    owner = await makeShop();
    owner.env.ANTHROPIC_API_KEY = KEY;
    await owner.approve(job('first'));
    await owner.runUntilIdle();
    await owner.relay('merge', 'first');
    const agents = { planner: SHOP_CONFIG.worker, [kind.role]: modelAgent(server.url) };
    configure = (more = {}, limits = {}) =>
      owner.configure({ ...SHOP_CONFIG, ...agents, prices: PRICES, limits: { attempts: 1, ...limits }, ...more });
    configure();
    await kind.begin(owner, 'waits');
  });

  test('a stopped engine pauses', async () => {
    vi.stubEnv('DOCKER_HOST', `unix://${join(owner.dir, 'no-engine.sock')}`);
    configure({ sandbox: { driver: 'docker', image: 'any' } });
    const setback = await run('waits').finally(configure);
    expect(setback).toMatchObject({ kind: 'pause', cause: 'unfit', reason: expect.stringContaining('no-engine') });
  });

  test("the owner's pause starts nothing", async () => {
    inStore(owner, (store) => setPaused(store, true));
    expect([await run('waits'), server.calls]).toEqual([undefined, []]);
    await owner.relay('resume');
  });

  test('each of three rate limits is waited out', async () => {
    model = () => LIMITED;
    for (const _ of [1, 2, 3]) {
      const setback = await run('waits');
      expect(setback).toMatchObject({ kind: 'wait', cause: 'rate_limit' });
      expect(Date.parse(setback.until)).toBeGreaterThan(Date.now() + 3_000_000);
    }
    const { length } = server.calls;
    expect([await run('waits', { patient: true }), server.calls.length]).toEqual([undefined, length]);
  });

  test.each([
    ['an outage', { status: 500 }, { kind: 'wait', cause: 'outage', until: expect.any(String), try: 1 }],
    ['an outage that goes on', { status: 529 }, { kind: 'wait', cause: 'outage', try: 2 }],
    ['a bad key', { status: 401 }, { kind: 'pause', cause: 'bad_key' }],
  ])('%s is no fault of the work', async (_what, move, setback) => {
    model = () => move;
    expect(await run('waits')).toMatchObject(setback);
  });

  test('the daily cap holds it until the next day', async () => {
    await clearOfMidnight();
    model = () => ({ say: 'AGAIN' });
    configure({}, { daily_usd: 0.3 });
    const setback = await run('waits').finally(configure);
    expect(setback).toMatchObject({ kind: 'wait', cause: 'daily_cap', until: expect.stringMatching(/T00:00:00/) });
  });

  test('a shutdown suspends it', async () => {
    const controller = new AbortController();
    whileCalled(() => controller.abort());
    expect(await run('waits', controller)).toMatchObject({ kind: 'wait', cause: 'shutdown', until: null });
  });

  test('the death of its daemon is an interruption', async () => {
    const called = whileCalled(() => true);
    const daemon = startDaemon(owner);
    await until(called);
    // Its lease keeps a second process out.
    expect(await run('waits')).toBeUndefined();
    daemon.process.kill('SIGKILL');
    await daemon.process;
    expect(await run('waits')).toMatchObject({ kind: 'wait', cause: 'interrupted', until: null });
  });

  test('after all that a daemon finishes it, and its spending is counted', async () => {
    model = () => ({ say: kind.say });
    await owner.runUntilIdle();
    expect(await outcome('waits')).toBe(kind.outcomes.done);
    const dashboard = await startDashboard(owner);
    const headers = { authorization: `Bearer ${dashboard.searchParams.get('token')}` };
    const metrics = await (await fetch(`${dashboard.origin}/metrics`, { headers })).text();
    const [, dollars] = new RegExp(`relay_spend_usd_total{role="${kind.spender}"} (.*)`).exec(metrics);
    // Two calls met the daily cap, and one did the work.
    expect(Number(dollars)).toBeGreaterThan(0.59);
  });

  test('the owner can end it in mid-call', async () => {
    await kind.begin(owner, 'cancelled');
    const cancelled = whileCalled(() => kind.cancel(owner, 'cancelled'));
    expect(await run('cancelled')).toMatchObject({ kind: 'give_up', cause: 'cancelled' });
    await cancelled();
    expect(await outcome('cancelled')).toBe(kind.outcomes.cancelled);
  });

  test('it ends at its deadline', async () => {
    configure({}, { timeout: '1s' });
    await kind.begin(owner, 'late');
    whileCalled(() => true);
    const setback = await run('late');
    expect(setback).toMatchObject({ kind: 'give_up', cause: 'timeout' });
    expect(await outcome('late')).toBe(kind.outcomes.timeout);
    await owner.relay('verify');
  });
});
