import { cpSync, readdirSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { modelAgent, PRICES } from '../jobs/kinds.js';
import { job, makeShop, specOf } from '../landing/shop.js';
import { startDashboard } from '../support/dashboard.js';
import { startModelServer } from '../support/model-server.js';
import { tempDir } from '../support/temp.js';
import { clearOfMidnight, inStore, processesWith, until } from '../support/watch.js';

/** Shops of one account, each of which finds its home by its `.relay` link, and has thereby registered it. */
async function shopsOfOneOwner(count: number, config = {}) {
  const [HOME, shops] = [tempDir(), []];
  for (let index = 0; index < count; index += 1) {
    const shop = await makeShop(config);
    shop.env = { PATH: process.env.PATH, HOME, ANTHROPIC_API_KEY: 'made-up-key-4471' };
    shops.push(shop);
  }
  return shops;
}

test('three repositories run under one watchdog, within one limit and one daily cap, and take turns', async () => {
  await clearOfMidnight();
  const held: (() => void)[] = [];
  const server = await startModelServer(
    () => new Promise((done) => held.push(() => done({ say: 'echo full >src/stock' }))),
  );
  const shops = await shopsOfOneOwner(3, { worker: modelAgent(server.url), prices: PRICES, reviewer: 'none' });
  const ids = ['a', 'b'];
  for (const shop of shops) await shop.relay('approve', ...ids.map((id) => shop.drop(job(id))), '--key', shop.key);
  const watchdog = shops[0].try('watchdog', '--all', '--concurrency', '2', '--daily-usd', '0.9');
  onTestFinished(async () => {
    watchdog.kill('SIGKILL');
    for (const pid of shops.flatMap(({ home }) => processesWith(`daemon\0--home\0${realpathSync(home)}`)))
      process.kill(pid, 'SIGKILL');
  });
  const all = async () => JSON.parse(await shops[0].relay('status', '--all', '--json'));
  const records = () => shops.flatMap((shop) => ids.map((id) => specOf(shop, id)));
  const passed = () => records().filter((record) => record?.state === 'passed').length;
  await until(
    async () =>
      held.length === 2 && (await all()).homes.every(({ daemon, specs }) => daemon.running && specs.length === 2),
  );

  // A call costs $0.20. Four attempts end one by one, while two are always under way.
  for (let done = 1; done <= 4; done += 1) {
    held.shift()();
    await until(() => passed() === done && held.length === 2);
  }
  expect(
    shops.filter((shop) => specOf(shop, 'a').attempts > 0),
    'no home waited for another to empty its queue',
  ).toHaveLength(3);
  for (const release of held.splice(0)) release();
  await until(() => passed() === 6);
  const moments = shops
    .flatMap((shop) => inStore(shop, (store) => store.entries()))
    .flatMap(({ type, at }) => ({ attempt_started: [[at, 1]], attempt_finished: [[at, -1]] })[type] ?? [])
    .sort((a, b) => a[0].localeCompare(b[0]) || a[1] - b[1]);
  const atOnce = moments.map((_, index) => moments.slice(0, index + 1).reduce((sum, [, step]) => sum + step, 0));
  expect(Math.max(...atOnce)).toBe(2);

  await shops[2].approve(job('c'));
  const { reason } = await until(() => specOf(shops[2], 'c')?.open?.suspension);
  expect([reason, server.calls.length]).toEqual([expect.stringContaining('$0.9 for all homes'), 6]);
  await shops[1].relay('watchdog', '--all', '--once');
  expect((await all()).limits).toEqual({ concurrency: 2, daily_usd: 0.9, spent_usd: expect.closeTo(1.2) });
  await shops[1].relay('watchdog', '--all', '--once', '--daily-usd', 'none');
  (await until(() => held[0]))();
  await until(() => specOf(shops[2], 'c').state === 'passed');

  watchdog.kill('SIGTERM');
  await watchdog;
  expect((await all()).homes.map(({ daemon }) => daemon.running)).toEqual([false, false, false]);
});

test("status --all and ui --all put every home's needs first, with commands that work from anywhere", async () => {
  const [here, other] = await shopsOfOneOwner(2);
  here.drop(job('mine'));
  other.drop(job('theirs'));
  await other.relay('status');
  const copy = join(tempDir(), 'copy');
  cpSync(other.home, copy, { recursive: true });
  await other.relay('status', '--home', copy);

  const { needs, specs, homes } = JSON.parse(await here.relay('status', '--all', '--json'));
  expect([needs, specs]).toMatchObject([[{ subject: 'spec:mine' }], [{ id: 'mine' }]]);
  expect(homes.map(({ home }) => home).sort()).toEqual([here.home, other.home].sort());
  const { name } = homes.find(({ home }) => home === other.home);
  const shown = await here.relay('status', '--all');
  expect(shown.slice(0, shown.indexOf('SPEC'))).toContain(`${name}: theirs: It has no approval`);

  const dashboard = await startDashboard(here, '--all');
  const get = (path: string, token = dashboard.searchParams.get('token')) =>
    fetch(dashboard.origin + path, { headers: { authorization: `Bearer ${token}` } });
  const textOf = async (path: string) =>
    (await (await get(path)).text()).replaceAll(`/${dashboard.searchParams.get('token')}/`, '/');
  const page = await textOf('/');
  const link = `/homes/${name}/specs/theirs`;
  expect([page.includes(`href="${link}"`), page.includes('specs/mine'), (await get(link, 'wrong')).status]).toEqual([
    true,
    true,
    401,
  ]);
  const inner = await textOf(link);
  const links = [...inner.matchAll(/(?:href|src)=["'](\/[^"']*)/g)].map(([, to]) => to);
  expect([inner.includes('Stock theirs.'), links]).toEqual([
    true,
    [
      `/homes/${name}/live.js`,
      `/homes/${name}/`,
      '/',
      ...['specs', 'plans', 'threads', 'trains'].map((one) => `/homes/${name}/${one}`),
    ],
  ]);

  await here.paste(/RELAY_HOME=\S+ relay dismiss theirs/.exec(shown)[0]);
  expect([specOf(other, 'theirs').state, specOf(here, 'mine').state]).toEqual(['cancelled', 'unapproved']);

  writeFileSync(join(other.home, 'home.json'), '');
  const damaged = await here.try('status', '--all');
  expect([damaged.exitCode, damaged.stdout.includes('mine'), damaged.stderr.includes(other.home)]).toEqual([
    0,
    true,
    true,
  ]);
});

test("a linked worktree finds its repository's home, makes no other, and has its own HEAD", async () => {
  const [shop] = await shopsOfOneOwner(1);
  const linked = join(tempDir(), 'linked');
  shop.repo.git('worktree', 'add', '-q', '-b', 'side', linked);
  await shop.approve(job('a'));
  shop.repo = { ...shop.repo, dir: join(linked, 'src') };
  expect(JSON.parse(await shop.relay('init', '--json')).home).toBe(shop.home);
  expect(readdirSync(join(shop.env.HOME, '.local/state/relay'))).toEqual(['homes']);

  await execa('sh', ['-c', 'echo a >a && git add a && git -c user.name=A -c user.email=a@example.com commit -qm A'], {
    cwd: shop.repo.dir,
  });
  expect(JSON.parse(await shop.relay('submit', 'a', '--commit', 'HEAD', '--json')).state).toBe('passed');
  expect(await shop.relay('diff', 'a')).toContain('+++ b/src/a');
});
