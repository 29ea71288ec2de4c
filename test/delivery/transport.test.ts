import { expect, test } from 'vitest';
import { Transport } from '../../src/delivery/transport.js';
import { listen } from '../support/listen.js';

/** Gives each of `replies` in turn, and then 200. `silence` is no reply. */
async function forge(...replies: ([number, object?] | 'silence')[]) {
  const seen: string[] = [];
  const { url } = await listen(({ method }, response) => {
    const reply = replies[seen.push(method) - 1] ?? [200];
    if (reply !== 'silence') response.writeHead(...reply).end('{}');
  });
  const transport = new Transport({
    timeoutMs: replies.includes('silence') ? 2000 : 60_000,
    backoffMs: 1,
    longestWaitMs: 5000,
  });
  return { seen, send: (method: string) => transport.send(url, { method, headers: {} }) };
}

test('a read is repeated after an error or a timeout, up to a cap', async () => {
  expect((await (await forge([502], 'silence')).send('GET')).status).toBe(200);
  const { send, seen } = await forge([500], [500], [500]);
  await expect(send('GET')).rejects.toThrow('answered 500');
  expect(seen).toHaveLength(3);
});

test('a write that may have arrived is never repeated', async () => {
  const { send, seen } = await forge([502]);
  await expect(send('POST')).rejects.toThrow('answered 502');
  expect(seen).toEqual(['POST']);
  await expect((await forge('silence')).send('POST')).rejects.toThrow('timed out');
});

test('a short rate limit is waited for, and during a long one nothing is sent', async () => {
  expect((await (await forge([429, { 'retry-after': '1' }])).send('POST')).status).toBe(200);
  const { send, seen } = await forge([403, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '32503680000' }]);
  for (const _ of [1, 2]) await expect(send('GET')).rejects.toThrow('used up until 3000-01-01');
  expect(seen).toHaveLength(1);
});

test('a redirect is not followed, so the token goes nowhere else', async () => {
  const reached = [];
  const elsewhere = await listen((request, response) => response.end(String(reached.push(request.url))));
  await expect((await forge([302, { location: elsewhere.url }])).send('GET')).rejects.toThrow('has moved');
  expect(reached).toEqual([]);
});
