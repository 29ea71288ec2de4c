import { expect, test } from 'vitest';
import { AllowList } from '../../src/gateway/allow-list.js';

// Decisions only: nothing here opens a connection.

test.each([
  [['example.com'], 'example.com', 443, true],
  [['example.com'], 'example.com.evil.test', 443, false],
  [['*.example.com'], 'a.example.com', 443, true],
  [['*.example.com'], 'notexample.com', 443, false],
  [['example.com:8443'], 'example.com', 443, false],
  [['10.0.0.0/8'], '10.1.2.3', 80, true],
  [[], 'example.com', 443, false],
])('%j and the name %s:%i', (entries, host, port, allowed) => {
  expect(new AllowList(entries).refuseName({ host, port }) === undefined).toBe(allowed);
});

test.each([
  ['127.0.0.1', 'loopback'],
  ['::1', 'loopback'],
  ['::ffff:127.0.0.1', 'loopback'],
  ['0.0.0.0', 'private'],
  ['169.254.10.10', 'link-local'],
  ['fe80::1', 'link-local'],
  ['10.0.0.1', 'private'],
  ['192.168.1.1', 'private'],
  ['100.64.0.1', 'private'],
  ['fd00::1', 'private'],
])('a wildcard does not reach %s, and the line that the refusal offers does', (address, kind) => {
  const destination = { host: 'a.example.com', port: 8080 };
  const refusal = new AllowList(['*']).refuseAddress(destination, address);
  expect(refusal).toContain(`a ${kind} address`);
  const [, entry] = /- "(.*)"$/.exec(refusal);
  expect(new AllowList(['*', entry]).refuseAddress(destination, address)).toBeUndefined();
});

test("a name that is listed in full may be on the owner's network, but not on this machine or its link", () => {
  const refusal = (address) => new AllowList(['nexus.test']).refuseAddress({ host: 'nexus.test', port: 443 }, address);
  expect(['10.0.0.1', '198.18.0.1', '127.0.0.1', '169.254.10.10'].map((one) => Boolean(refusal(one)))).toEqual([
    false,
    false,
    true,
    true,
  ]);
});
