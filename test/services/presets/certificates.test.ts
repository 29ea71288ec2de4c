import { createServer } from 'node:https';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { createCertificateAuthority } from '../../../src/gateway/certificate-authority.js';
import { listen } from '../../support/listen.js';
import { tempDir, writeFiles } from '../../support/temp.js';
import { exported } from '../support/environment.js';

const STRICT_PYTHON = `import os, ssl, urllib.request
context = ssl.create_default_context()
context.verify_flags |= ssl.VERIFY_X509_STRICT
urllib.request.urlopen(os.environ["URL"], context=context)`;

/** Each makes a request to $URL, and trusts the authorities in $CA. */
const CLIENTS = {
  node: `NODE_EXTRA_CA_CERTS=$CA node -e 'fetch(process.env.URL)'`,
  python: `SSL_CERT_FILE=$CA python3 -c '${STRICT_PYTHON}'`,
  go: 'SSL_CERT_FILE=$CA GOPROXY=$URL GOSUMDB=off GOTOOLCHAIN=local go list -m example.com/a@v1.0.0',
  cargo: 'CARGO_HTTP_CAINFO=$CA CARGO_NET_RETRY=0 cargo install --index "sparse+$URL" a',
  curl: 'CURL_CA_BUNDLE=$CA curl -sS "$URL"',
  git: 'GIT_SSL_CAINFO=$CA git ls-remote "$URL"',
};

describe.each(['localhost', '127.0.0.1'])("the gateway's certificate for %s", (host) => {
  test.each(Object.entries(CLIENTS))('is accepted by %s, under its own authority alone', async (_, command) => {
    const [own, other] = [await createCertificateAuthority(), await createCertificateAuthority()];
    let requests = 0;
    const server = createServer(await own.issue(host), (_request, response) => {
      requests += 1;
      response.writeHead(404).end();
    });
    const { port } = await listen(server);
    const cwd = tempDir();
    writeFiles(cwd, { 'own.pem': other.certificate + own.certificate, 'other.pem': other.certificate });
    const trusting = async (bundle: string) => {
      const env = { PATH: exported('RELAY_TEST_TOOLCHAINS', 'toolchains'), HOME: cwd, URL: `https://${host}:${port}/` };
      const options = { cwd, env: { ...env, CA: join(cwd, bundle) }, extendEnv: false, reject: false };
      return (await execa('sh', ['-c', command], options)).stderr;
    };

    expect(await trusting('other.pem')).toMatch(/certificate/i);
    expect(requests).toBe(0);
    const complaint = await trusting('own.pem');
    expect(requests, complaint).toBeGreaterThan(0);
  });
});
