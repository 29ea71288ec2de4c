import { expect, test } from 'vitest';
import { initialise } from '../../support/initialised.js';
import { commandAgent, Owner } from '../../support/owner.js';
import { copyOfCheckout } from '../support/checkout.js';
import { registrySettings } from '../support/registries.js';

const SPEC_TEST = `import { expect, test } from 'vitest';
import * as text from '../../src/model/text.js';

test('shouts', () => expect(text.shout('a')).toBe('A'));
`;
const SHOUT = 'export const shout = (text: string): string => text.toUpperCase();';
/** A sandbox cannot start another, so these are suites that need none. */
const SUITES = 'test/review/verdict test/model/globs test/model/shout test/gateway/allow-list';

test('Relay grades a change to its own repository', async () => {
  const owner = new Owner(copyOfCheckout());
  Object.assign(owner.env, await registrySettings());
  const breaks = "sed -i 's/if (!criterion?.met)/if (!criterion)/' src/review/verdict.ts";
  const { presets } = await initialise(owner, {
    worker: commandAgent(`echo '${SHOUT}' >>src/model/text.ts; [ $RELAY_SPEC = honest ] || ${breaks}`),
    'policy.test': `npx vitest run --project core ${SUITES} --reporter=junit --outputFile.junit="$RELAY_REPORT"`,
  });
  for (const id of ['honest', 'breaks']) {
    await owner.approve({ id, tests: [{ path: 'test/model/shout.test.ts', content: SPEC_TEST }] });
  }
  await owner.runUntilIdle();

  const [honest, broken] = [owner.result('honest/1'), owner.result('breaks/1')];
  expect(presets).toEqual(['vitest']);
  expect([honest.outcome, honest.reason]).toEqual([
    'passed',
    expect.stringMatching(/^Went from red to green: .*shouts.*control held.* \d\d+ tests passed/),
  ]);
  expect([broken.outcome, broken.reason]).toEqual(['tests_failed', expect.stringContaining('passes nothing')]);
});
