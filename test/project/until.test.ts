import { expect, test } from 'vitest';
import { until } from '../support/watch.js';

test('a wait that reaches its deadline says what was awaited, and what was running', async () => {
  await expect(until(() => false, 'the spec to pass', 0)).rejects.toThrow(/the spec to pass\n\d+ processes were alive/);
  const replies = [];
  await expect(until(() => replies.length > 0, undefined, 0)).rejects.toThrow('replies.length > 0');
});
