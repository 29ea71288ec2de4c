import dns from 'node:dns';
import { createServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { sendUnrecorded } from '../../src/daemon/notices.js';
import { createCertificateAuthority } from '../../src/gateway/certificate-authority.js';
import { listen } from '../support/listen.js';
import { tempDir, writeFiles } from '../support/temp.js';

const HOST = 'hooks.test';
const send = (webhook: string) => sendUnrecorded({ webhook }, { event: 'passed', message: 'It passed.' });

beforeEach(() => {
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, undefined);
  const { lookup } = dns;
  vi.spyOn(dns, 'lookup').mockImplementation((_host, ...rest) => lookup('127.0.0.1', ...rest));
});

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test('a webhook goes through https_proxy, with its login and an extra authority, unless no_proxy names it', async () => {
  const authority = await createCertificateAuthority();
  const [messages, tunnels] = [[], []];
  const hook = await listen(
    createServer(await authority.issue(HOST), async (request, response) => {
      messages.push((await json(request)).message);
      response.end();
    }),
  );
  const proxy = await listen(() => undefined);
  proxy.server.on('connect', ({ url, headers }, client) => {
    tunnels.push(`${url} ${atob(headers['proxy-authorization'].slice('Basic '.length))}`);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    const onward = connect(hook.port, '127.0.0.1');
    for (const socket of [client, onward]) socket.on('error', () => undefined);
    client.pipe(onward).pipe(client);
  });
  const address = `https://${HOST}:${hook.port}/secret`;
  vi.stubEnv('https_proxy', `http://me:word@127.0.0.1:${proxy.port}`);
  expect([await send(address), tunnels.splice(0).length, messages]).toEqual([false, 1, []]);

  const dir = tempDir();
  writeFiles(dir, { 'ca.pem': authority.certificate });
  vi.stubEnv('NODE_EXTRA_CA_CERTS', join(dir, 'ca.pem'));
  expect([await send(address), tunnels.splice(0)]).toEqual([true, [`${HOST}:${hook.port} me:word`]]);
  vi.stubEnv('no_proxy', '.test');
  expect([await send(address), tunnels, messages]).toEqual([true, [], ['It passed.', 'It passed.']]);
});

test("http_proxy is used but for loopback, and neither a proxy's refusal nor a redirect counts as sent", async () => {
  const asked = [];
  const proxy = await listen(({ url }, response) => {
    asked.push(url);
    response.writeHead(Number(url.slice(-3)), { location: '/200' }).end();
  });
  const local = await listen((_, response) => response.end());
  vi.stubEnv('http_proxy', proxy.url);
  const addresses = [200, 407, 302].map((status) => `http://${HOST}/${status}`);
  const sent = [];
  for (const address of [...addresses, local.url]) sent.push(await send(address));
  expect([sent, asked]).toEqual([[true, false, false, true], addresses]);
});
