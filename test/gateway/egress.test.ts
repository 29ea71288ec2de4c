import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listen } from '../support/listen.js';
import { commandAgent, makeOwner, NODE_POLICY } from '../support/owner.js';
import { ADD_PROJECT, FIX_ADD, makeRepo } from '../support/repo.js';
import { tempDir, writeFiles } from '../support/temp.js';

const TOKEN = 'made-up-registry-token-77';

/** `node ask.js METHOD URL` asks the gateway as a proxy, and prints the status and the reply. */
const ASK = `const [method, path] = process.argv.slice(2);
require('node:http').request({ host: '127.0.0.1', port: 3128, method, path }, async (reply) => {
  console.log(reply.statusCode, await require('node:stream/consumers').text(reply));
}).on('error', ({ code }) => console.log(code)).end();`;

const project = () => makeRepo({ ...ADD_PROJECT, 'ask.js': ASK });

function recorder() {
  const seen: string[] = [];
  const handle = ({ method, url, headers }, response) => {
    seen.push(`${method} ${url} ${headers.authorization ?? '-'}`);
    response.setHeader('content-type', 'application/json').end('{"name":"a","version":"1.0.0","versions":{}}');
  };
  return { seen, handle };
}

test('setup and the worker reach allow_hosts, tests reach nothing, and a refusal gives the line to add', async () => {
  const [listed, other] = [recorder(), recorder()];
  const [{ url, port }, decoy] = [await listen(listed.handle), await listen(other.handle)];
  const policy = {
    ...NODE_POLICY,
    allow_hosts: [`127.0.0.1:${port}`],
    setup: `node ask.js GET ${url}/setup`,
    test: `node ask.js GET ${url}/test; ${NODE_POLICY.test}`,
  };
  const worker = commandAgent(`node ask.js GET ${url}/worker; node ask.js GET ${decoy.url}/; ${FIX_ADD}`);
  const owner = await makeOwner({ policy, worker }, project());
  await owner.approve();
  await owner.runUntilIdle();

  expect([listed.seen, other.seen]).toEqual([['GET /setup -', 'GET /worker -'], []]);
  const { outcome, hosts, rounds } = owner.result();
  expect(outcome).toBe('passed');
  expect(owner.evidence(`fix-add/1/${rounds[0].grade.runs[0].suites[0].log}`)).toContain('ECONNREFUSED');
  expect(hosts).toMatchObject([
    { port, allowed: true, requests: 2 },
    { port: decoy.port, allowed: false, refusal: expect.stringContaining(`- "127.0.0.1:${decoy.port}"`) },
  ]);
});

test("a private registry's token is added on the host, for reads only, under the owner's own CA", async () => {
  const dir = tempDir();
  const [key, cert] = [join(dir, 'key.pem'), join(dir, 'cert.pem')];
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=registry -addext subjectAltName=DNS:localhost';
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const { seen, handle } = recorder();
  const { port } = await listen(createServer({ key: readFileSync(key), cert: readFileSync(cert) }, handle));
  const registry = `//localhost:${port}/`;
  const worker = commandAgent(`npm view a --no-update-notifier --fetch-retries 0; node ask.js PUT https:${registry}a
env; cat /run/relay/in/npmrc; ${FIX_ADD}`);
  const owner = await makeOwner({ worker, policy: { ...NODE_POLICY, allow_hosts: [`localhost:${port}`] } }, project());
  const npmrc = `registry=https:${registry}\n${registry}:_authToken=${TOKEN}\ncafile=${cert}\n`;
  writeFileSync(join(owner.dir, '.npmrc'), npmrc);
  await owner.approve();
  await owner.runUntilIdle();

  expect(seen).toEqual([`GET /a Bearer ${TOKEN}`, 'PUT /a -']);
  const transcript = owner.evidence('fix-add/1/round-1/transcript.log');
  expect(transcript).toContain(`registry=https:${registry}`);
  expect(transcript).not.toMatch(new RegExp(`${TOKEN}|redacted`));
});

test("the login of the owner's Maven mirror is added on the host, and the mirror's address is known inside", async () => {
  const { seen, handle } = recorder();
  const { url, port } = await listen(handle);
  const worker = commandAgent(`node ask.js GET ${url}/maven/a.pom; env; cat ~/.m2/settings.xml; ${FIX_ADD}`);
  const owner = await makeOwner({ worker, policy: { ...NODE_POLICY, allow_hosts: [`127.0.0.1:${port}`] } }, project());
  const mirror = `<mirror><id>own</id><mirrorOf>*</mirrorOf><url>${url}/maven</url></mirror>`;
  const server = `<server><id>own</id><username>owner</username><password>${TOKEN}</password></server>`;
  writeFiles(owner.dir, {
    '.m2/settings.xml': `<settings><servers>${server}</servers><mirrors>${mirror}</mirrors></settings>`,
  });
  await owner.approve();
  await owner.runUntilIdle();

  expect(seen).toEqual([`GET /maven/a.pom Basic ${btoa(`owner:${TOKEN}`)}`]);
  const transcript = owner.evidence('fix-add/1/round-1/transcript.log');
  expect(transcript).toContain(mirror);
  expect(transcript).not.toMatch(new RegExp(`${TOKEN}|redacted`));
});

test("the owner's upstream proxy is used, and its password stays on the host", async () => {
  const asked: string[] = [];
  const [target, proxy] = [
    await listen((_request, response) => response.end('direct')),
    await listen(({ url, headers }, response) => {
      asked.push(`${url} ${atob(headers['proxy-authorization'].slice(6))}`);
      response.end('by proxy');
    }),
  ];
  // No name under .invalid resolves, so only the proxy can answer for it.
  const policy = { ...NODE_POLICY, allow_hosts: ['packages.invalid', `127.0.0.1:${target.port}`] };
  const worker = commandAgent(`node ask.js GET http://packages.invalid/a; env; ${FIX_ADD}`);
  const owner = await makeOwner({ policy, worker }, project());
  owner.env.http_proxy = `http://owner:made-up-password@127.0.0.1:${proxy.port}`;
  await owner.approve();
  await owner.runUntilIdle();

  expect(asked).toEqual(['http://packages.invalid/a owner:made-up-password']);
  const transcript = owner.evidence('fix-add/1/round-1/transcript.log');
  expect(transcript).toContain('200 by proxy');
  expect(transcript).not.toMatch(/made-up-password|redacted/);
});

test('a setup that hangs after a refusal is stopped, with the line to add', async () => {
  const { url, port } = await listen((_request, response) => response.end());
  const policy = { ...NODE_POLICY, setup: `node ask.js GET ${url}/; sleep 86400` };
  const owner = await makeOwner({ policy, limits: { infra_retries: 0 } }, project());
  await owner.approve();
  await owner.runUntilIdle();
  expect((await owner.status()).reason).toMatch(new RegExp(`hung after a host was refused.*- "127.0.0.1:${port}"`));
});
