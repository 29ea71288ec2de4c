import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { makeBusyOwner, startDashboard } from '../support/dashboard.js';
import type { Owner } from '../support/owner.js';

let owner: Owner;
let url: URL;
let bearer: object;

async function ask(path: string, headers: object = bearer, method = 'GET', port = url.port) {
  const [reply] = await once(request({ host: '127.0.0.1', port, path, method, headers }).end(), 'response');
  return { status: reply.statusCode, headers: reply.headers, body: await text(reply) };
}

beforeAll(async () => {
  owner = await makeBusyOwner();
  url = await startDashboard(owner);
  bearer = { authorization: `Bearer ${url.searchParams.get('token')}` };
});

test('it listens on loopback alone, and checks the Host and the token', async () => {
  const port = Number(url.port).toString(16).toUpperCase().padStart(4, '0');
  expect(readFileSync('/proc/net/tcp', 'utf8').match(new RegExp(`\\w+(?=:${port} 0+:0000)`, 'g'))).toEqual([
    '0100007F',
  ]);
  const statuses = async (headers) =>
    Promise.all(['/', '/metrics', '/specs/fix-add/1'].map(async (path) => (await ask(path, headers)).status));
  expect(await statuses(bearer)).toEqual([200, 200, 200]);
  expect(await statuses({})).toEqual([401, 401, 401]);
  expect(await statuses({ authorization: 'Bearer wrong' })).toEqual([401, 401, 401]);
  expect(await statuses({ ...bearer, host: 'rebound.example.com' })).toEqual([403, 403, 403]);
  const token = url.searchParams.get('token');
  const { headers, body } = await ask(`/${url.search}`, {});
  expect([headers['set-cookie'], body.includes(`href="/${token}/specs"`)]).toEqual([undefined, true]);
  expect([(await ask(`/${token}/specs`, {})).status, (await ask(`/${token}0/specs`, {})).status]).toEqual([200, 401]);
});

test("it changes nothing, and serves no file but an attempt's logs and diffs", async () => {
  expect((await ask('/', bearer, 'POST')).status).toBe(405);
  const file = async (path) => (await ask(`/specs/fix-add/1/file?path=${encodeURIComponent(path)}`)).status;
  expect(await Promise.all(['round-1/transcript.log', '../../../evidence.key', 'spec'].map(file))).toEqual([
    200, 404, 404,
  ]);
});

test('/metrics and /healthz serve operators', async () => {
  const { body } = await ask('/metrics');
  expect(body.split('\n')).toEqual(
    expect.arrayContaining([
      'relay_specs{state="blocked"} 1',
      'relay_attempts_total{outcome="passed"} 1',
      'relay_phase_runs_total{phase="review"} 2',
    ]),
  );
  expect(JSON.parse((await ask('/healthz', {})).body)).toEqual({ ok: true, daemon: false, paused: false });
});

test('the daemon can serve it too, and keeps the token out of its log', async () => {
  const daemon = owner.try('daemon', '--ui', '0');
  onTestFinished(() => void daemon.kill());
  const line = String((await once(daemon.stderr, 'data'))[0]);
  expect((await ask('/', bearer, 'GET', /127\.0\.0\.1:(\d+)/.exec(line)[1])).body).toContain('fix-add');
  expect(line).not.toContain(url.searchParams.get('token'));
});

test('show --html writes one page that loads and runs nothing', async () => {
  const file = join(owner.dir, 'page.html');
  await owner.relay('show', 'fix-add/1', '--html', file);
  const page = readFileSync(file, 'utf8');
  expect(page).toMatch(/>verified<.*fault F1/s);
  expect(page).toContain('onerror');
  expect(page).not.toMatch(/<script|<img src=x|(src|href)="(?!data:|#)/);
});
