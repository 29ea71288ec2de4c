import { expect, test } from 'vitest';
import { ModelCalls } from '../../src/agents/model-calls.js';
import { NO_TOKENS } from '../../src/gateway/apis/api.js';
import { faultOf } from '../../src/gateway/faults.js';
import { Prices } from '../../src/gateway/prices.js';

/** Each call is a status, after `chore` if it offers no tools, and before the model's name if that matters. */
function after(...made: string[]): ModelCalls {
  const calls = new ModelCalls({ exhausted: () => undefined, record: () => {} }, new Prices({ prices: {} }), 'server');
  for (const one of made) {
    const [, chore, status, model] = /(chore )?(\d+) ?(.*)/.exec(one);
    const result =
      status === '200' ? { answered: true, bill: { tokens: NO_TOKENS } } : { fault: faultOf(Number(status), '') };
    calls.report({ model, tools: !chore, ...result });
  }
  return calls;
}

test('a chore that succeeds neither hides an outage nor counts as a good call', () => {
  const calls = after('chore 200', '529', 'chore 200', '529');
  expect([calls.fault.kind, calls.hadGoodCall, calls.stop.aborted]).toEqual(['outage', false, false]);
  expect(after('529', 'chore 200', '529', '529').stop.aborted).toBe(true);
});

test('a chore that fails stops no run', () => {
  const calls = after('200', 'chore 404', 'chore 404', 'chore 404');
  expect([calls.onlyChoreFailed, calls.stop.aborted]).toEqual([true, false]);
});

test('an agent may fall back from one unknown model to the next', () => {
  const calls = after('404 a', '404 a', '404 b', '404 b', '200 c');
  expect([calls.fault, calls.stop.aborted]).toEqual([undefined, false]);
});

test('with no tools at all, every call is the work', () => {
  expect(after('chore 200', 'chore 500', 'chore 500', 'chore 500')).toMatchObject({
    hadGoodCall: true,
    stop: { aborted: true },
  });
});
