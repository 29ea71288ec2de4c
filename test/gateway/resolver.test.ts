import { expect, onTestFinished, test, vi } from 'vitest';
import { Resolver } from '../../src/gateway/resolver.js';

test('a burst of connections shares one lookup, which is made again after half a minute', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const resolver = new Resolver();
  const answers = await Promise.all(Array.from({ length: 50 }, () => resolver.addressesOf('localhost')));
  expect(answers[0]).toContainEqual({ address: '127.0.0.1', family: 4 });
  expect(new Set([...answers, await resolver.addressesOf('localhost')]).size).toBe(1);

  vi.advanceTimersByTime(30_000);
  expect(await resolver.addressesOf('localhost')).not.toBe(answers[0]);
});
