import { expect, test } from 'vitest';
import { afterSuspension, classify, NOT_STARTED } from '../../src/model/setback.js';

const LIMITS = { interruptions: 2, infraRetries: 3, outageMs: 8 * 3_600_000 };
const HOUR = 3_600_000;

const after = (cause, times, more = {}) => classify({ cause, reason: 'Why.', ...more }, { [cause]: times }, LIMITS, 0);
const waitOf = ({ until }) => (until ? Date.parse(until) : 0);

test.each([
  ['interrupted', 'wait', 2],
  ['infra', 'wait', 3],
  ['rate_limit', 'wait', 100],
  ['daily_cap', 'wait', 100],
  ['bad_key', 'pause', 100],
  ['no_credit', 'pause', 100],
  ['bad_agent', 'pause', 100],
  ['unfit', 'pause', 100],
  ['outage', 'wait', 5000],
])('%s is a %s, %i times over', (cause, kind, cap) => {
  expect(after(cause, cap - 1)).toMatchObject({ kind, cause, reason: 'Why.' });
  expect(after(cause, cap)).toMatchObject({ kind: 'give_up', reason: expect.stringContaining(`${cap + 1} times`) });
});

test.each(['shutdown', 'paused', 'launch'])('%s never makes a job give up', (cause) => {
  expect(after(cause, 10_000).kind).toBe('wait');
});

test.each(['timeout', 'cancelled', 'refused'])('%s ends the work at once', (cause) => {
  expect(after(cause, 0)).toEqual({ kind: 'give_up', cause, reason: 'Why.' });
});

test('one cause does not use up the cap of another', () => {
  expect(classify({ cause: 'infra', reason: '' }, { rate_limit: 50, interrupted: 2 }, LIMITS, 0).kind).toBe('wait');
});

test('an outage is waited out for limits.outage, and a good call starts that afresh', () => {
  let [state, now] = [NOT_STARTED, 0];
  const next = (more = {}) => classify({ cause: 'outage', reason: '', ...more }, state.suspensions, LIMITS, now);
  for (let setback = next(); setback.kind === 'wait'; setback = next())
    [state, now] = [afterSuspension(state, setback), waitOf(setback)];
  expect(now / HOUR).toBeCloseTo(8.1, 1);
  expect(next().reason).toContain('limits.outage');
  expect(waitOf(next({ goodCall: true })) - now).toBe(1000);
});

test("a backoff triples up to ten minutes, and is never shorter than the provider's own wait", () => {
  expect([0, 1, 2, 6, 99].map((times) => waitOf(after('rate_limit', times)))).toEqual([1e3, 3e3, 9e3, 6e5, 6e5]);
  expect(waitOf(after('rate_limit', 0, { notBefore: HOUR }))).toBe(HOUR);
  expect(waitOf(after('interrupted', 1))).toBe(0);
});
