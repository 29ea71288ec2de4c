import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openHome } from '../../src/config/home.js';
import { readPulse } from '../../src/daemon/heartbeat.js';
import { pollDeliveries } from '../../src/landing/poll.js';
import { NOTICE_EVENTS, titleOf } from '../../src/model/need.js';
import { SAVE_MS } from '../../src/store/fingerprints.js';
import { modelAgent } from '../jobs/kinds.js';
import { configureShop, inRuntime, job, makeShop } from '../landing/shop.js';
import { startDashboard } from '../support/dashboard.js';
import { startModelServer } from '../support/model-server.js';
import { snapshot } from '../support/snapshot.js';
import { tempDir } from '../support/temp.js';
import { startDaemon, until, untilState } from '../support/watch.js';
import { SITUATIONS } from './situations.js';

test.each(Object.entries(SITUATIONS))(
  '%s: one need, one notice, and each command ends it',
  async (_name, situation) => {
    const { code, subject, detail, arrange, mend, found } = situation;
    const owner = await makeShop();
    const look = () => owner.try('daemon', '--until-idle');
    const needed = async () => (await owner.needs()).filter((need) => need.subject === subject && need.code === code);
    await arrange(owner);
    await look();
    const [need, ...others] = await needed();
    expect([need?.detail, others], await owner.relay('status')).toEqual([expect.stringContaining(detail), []]);

    await look();
    const told = owner
      .notices()
      .filter(({ about, message }) => about === titleOf(need) && message.includes('You can run: '));
    expect(told.map(({ event }) => event)).toEqual(NOTICE_EVENTS[code] ? [NOTICE_EVENTS[code]] : []);

    expect(need.commands).not.toEqual([]);
    await mend?.(owner);
    const restore = snapshot(owner);
    for (const [index, command] of need.commands.entries()) {
      if (index > 0) restore();
      await owner.paste(command);
      if (found) await look();
      expect(await needed(), command).toEqual([]);
    }
  },
);

test('a need with no daemon, a bad key, bad settings and a moved repository each go once mended', async () => {
  let move: object = { status: 401 };
  const worker = modelAgent((await startModelServer(() => move)).url);
  const owner = await makeShop({ worker });
  owner.env.ANTHROPIC_API_KEY = 'made-up-key-4471';
  const untilNeeds = (...codes: string[]) =>
    until(async () => {
      const needs = await owner.needs();
      return needs.map(({ code }) => code).join() === codes.join() && needs;
    }, `the needs to be [${codes}]`);
  const untilTold = (times: number) =>
    until(() => owner.notices().filter(({ event }) => event === 'paused')[times - 1]);

  await owner.approve(job('a'));
  expect(await owner.needs()).toMatchObject([{ code: 'no_daemon', commands: ['relay daemon'] }]);
  startDaemon(owner);
  const [{ commands }] = await untilNeeds('bad_key');
  await untilTold(1);
  for (const [index, [status, code]] of (
    [
      [402, 'no_credit'],
      [404, 'bad_agent'],
    ] as const
  ).entries()) {
    move = { status };
    await owner.paste(commands[0]);
    expect(await untilNeeds(code)).toMatchObject([{ commands }]);
    await untilTold(index + 2);
  }
  move = { say: 'echo full >src/stock' };
  await owner.paste(commands[0]);
  await untilState(owner, 'passed', 'a');

  const savedAt = Date.now();
  owner.saveSettings('wroker: {}\n');
  await until(() => readPulse(openHome(owner.home))?.pauses?.length);
  expect(Date.now() - savedAt, 'the daemon waits for the save to end').toBeGreaterThan(SAVE_MS * 0.9);
  expect((await untilTold(4)).message).toContain('wroker');
  configureShop(owner, { worker });
  await untilNeeds();

  const moved = join(tempDir(), 'moved');
  renameSync(owner.repo.dir, moved);
  owner.repo = { ...owner.repo, dir: moved };
  await owner.approve(job('b'));
  await untilNeeds('unfit');
  expect((await untilTold(5)).message).toContain('set `repo` in relay.yaml');
  configureShop(owner, { worker });
  await untilState(owner, 'passed', 'b');
  expect(await owner.needs()).toEqual([]);
  expect(owner.notices().filter(({ event }) => event === 'paused')).toHaveLength(5);
});

test('every code is tried above', () => {
  const codes = [
    ...Object.values(SITUATIONS).map(({ code }) => code),
    'no_daemon',
    'bad_key',
    'no_credit',
    'bad_agent',
    'bad_config',
    'unfit',
  ];
  expect(new Set(codes)).toEqual(new Set(Object.keys(NOTICE_EVENTS)));
});

test('status and the dashboard show the same needs as status --json', async () => {
  const owner = await makeShop();
  for (const name of ['a thread has passed', 'depends_on is misspelt', 'a spec is not approved'])
    await SITUATIONS[name].arrange(owner);
  await owner.runUntilIdle();
  const needs = await owner.needs();
  expect(needs).toHaveLength(3);
  const dashboard = await startDashboard(owner);
  const headers = { authorization: `Bearer ${dashboard.searchParams.get('token')}` };
  const page = await (await fetch(dashboard.origin, { headers })).text();
  for (const shown of [await owner.relay('status'), page])
    for (const command of needs.flatMap(({ commands }) => commands)) expect(shown).toContain(command);
});

test('a repository that moves during a look at the deliveries is no need of its own, beside the pause', async () => {
  const owner = await makeShop();
  await owner.relay('run', owner.drop(job('a')), '--key', owner.key);
  await inRuntime(owner, async (runtime) => {
    renameSync(owner.repo.dir, join(tempDir(), 'moved'));
    await expect(pollDeliveries(runtime, new AbortController().signal)).rejects.toThrow();
    expect(runtime.store.foundNeeds()).toEqual([]);
  });
});
