import { expect, test } from 'vitest';
import { reproductionOf } from '../../src/review/reproduce.js';
import { checkAnswer, openFindings } from '../../src/review/verdict.js';
import { verdict } from '../support/scripted.js';

const [blocker] = verdict({ blockers: ['F1'] }).findings;
const check = (answer, expected = {}) =>
  checkAnswer(typeof answer === 'object' ? JSON.stringify(answer) : answer, { criteria: 1, earlier: [], ...expected });

test('sound answers are accepted', () => {
  expect(check(verdict()).ok).toBe(true);
  expect(check(verdict({ blockers: ['F1'] })).ok).toBe(true);
  expect(check(verdict({ prior: { F1: true } }), { earlier: [blocker] }).ok).toBe(true);
});

test.each([
  ['prose', 'Looks good to me!', {}, 'not JSON'],
  ['silence', undefined, {}, 'nothing was written'],
  [
    'a pass with a criterion unmet',
    { ...verdict(), criteria: [{ index: 0, met: false, evidence: 'no' }] },
    {},
    'not met',
  ],
  ['a pass with a criterion missing', verdict(), { criteria: 2 }, 'criterion 1 is missing'],
  ['a pass with a new blocker', verdict({ blockers: ['F1'], verdict: 'pass' }), {}, 'blocker F1 is open'],
  [
    'a pass with an old blocker',
    verdict({ prior: { F1: false }, verdict: 'pass' }),
    { earlier: [blocker] },
    'blocker F1 is open',
  ],
  ['a pass with nothing checked', verdict({ checked: [' '] }), {}, 'nothing is listed as checked'],
  ['a pass that skips an earlier nit', verdict(), { earlier: [{ ...blocker, severity: 'nit' }] }, 'not reassessed'],
  ['a claim left unchecked', verdict({ blockers: ['F1'] }), { claims: ['C1'] }, 'claim C1 is not checked'],
  ['a revise with no finding', verdict({ verdict: 'revise' }), {}, 'needs an open finding'],
  ["the reviewer's own stamp", verdict({ shown: { candidate: 'other' } }), {}, 'shown'],
  ...['file', 'line', 'observed'].map((field) => [
    `a blocker with no ${field}`,
    verdict({ verdict: 'revise', findings: [{ ...blocker, [field]: undefined }] }),
    {},
    'needs a file, a line and what was observed',
  ]),
])('%s passes nothing', (_name, answer, expected, problem) => {
  expect(check(answer, expected).problems.join()).toContain(problem);
});

test('restating an unresolved blocker as a nit does not soften it', () => {
  const answer = verdict({ prior: { F1: false }, findings: [{ ...blocker, severity: 'nit' }] });
  expect(openFindings(answer, [blocker])).toEqual([blocker]);
});

test('a blocker that is restated keeps its command, unless it brings a better one', () => {
  const restated = (more) =>
    openFindings({ ...verdict(), findings: [{ ...blocker, ...more }] }, [{ ...blocker, reproduce: 'old' }]);
  expect(restated({ severity: 'nit' })).toEqual([{ ...blocker, reproduce: 'old' }]);
  expect(restated({ reproduce: 'new' })).toEqual([{ ...blocker, reproduce: 'new' }]);
});

test.each([
  ['out of time', { timed_out: true, checks: [] }],
  ['the build failed', { checks: [] }],
  ['limit on memory', { checks: [{ exit_code: 137, stopped: 'memory' }] }],
])('a command that could not run is told apart: %s', async (detail, run) => {
  expect(await reproductionOf({ finding: 'F1', command: 'false' }, run, undefined)).toMatchObject({
    result: 'could_not_run',
    detail: expect.stringContaining(detail),
  });
});
