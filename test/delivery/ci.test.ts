import { expect, test } from 'vitest';
import { judgeCi } from '../../src/delivery/ci.js';
import { contextMatcher } from '../../src/delivery/gitea/api.js';

test.each([
  [['test'], { test: 'green', other: 'red' }, 'green'],
  [['test', 'lint'], { test: 'green', lint: 'red' }, 'red'],
  [['test', 'lint'], { test: 'green' }, 'waiting'],
  [['test'], { test: 'pending' }, 'waiting'],
  [['lint', 'test'], { lint: 'green', test: 'skipped' }, 'waiting'],
  [[], { test: 'green' }, 'waiting'],
  [['relay'], { relay: 'green' }, 'waiting'],
  [['*'], { relay: 'green', 'relay/promotion': 'green' }, 'waiting'],
  [['ci*(push)'], { 'ci / test (push)': 'green' }, 'green'],
])('required %j and reported %j is %s', (names, states, verdict) => {
  const required = names.map((name) => ({ name, matches: (check) => contextMatcher(name)(check.name) }));
  const reported = Object.entries(states).map(([name, state]) => ({ name, state, detail: '' }));
  expect(judgeCi('main', required, reported).state).toBe(verdict);
});
