import { expect, onTestFinished, test, vi } from 'vitest';
import { delayAfter, FailedRun } from '../../src/attempt/delays.js';

test('a rate limit that keeps coming back is waited for longer each time, up to a cap', () => {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => vi.useRealTimers());
  const limited = new FailedRun('', { ending: 'rate_limited', detail: '429', retry_at: new Date(5000).toISOString() });
  const delays = [];
  for (let next = delayAfter(limited, delays, {}); next; next = delayAfter(limited, delays, {})) delays.push(next);

  const seconds = delays.map(({ until }) => Date.parse(until) / 1000);
  expect(seconds.slice(0, 4)).toEqual([5, 5, 9, 27]);
  expect([seconds.length, seconds.at(-1)]).toEqual([100, 600]);
});
