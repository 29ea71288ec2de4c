import { expect, test } from 'vitest';
import { startModelServer } from '../../support/model-server.js';
import { NODE_POLICY } from '../../support/owner.js';
import { aiderWorker } from '../support/aider.js';
import { LOOK_FOR_KEY, MADE_UP_KEY, ownerWithVendors } from '../support/vendors.js';

const EDIT = 'src/add.js\n```js\nexports.add = (a, b) => a + b;\n```\n';

test('aider takes a spec to a pass, metered, with no key in its sandbox or in that of the tests', async () => {
  let move: object = { status: 401 };
  const server = await startModelServer(() => move, { chores: false });
  const { sandbox, worker } = aiderWorker(server.url, { model: 'gpt-5.5', api_key_env: 'MADE_UP_KEY' });
  const owner = await ownerWithVendors({
    sandbox,
    worker: { ...worker, run: `${LOOK_FOR_KEY}; AIDER_EDIT_FORMAT=whole ${worker.run}` },
    policy: { ...NODE_POLICY, test: `env | grep -q KEY || ${NODE_POLICY.test}` },
    limits: { attempts: 1 },
  });
  await owner.approve();
  // aider exits 0 after a failed call, which must not read as work that changed nothing.
  await owner.runUntilIdle();
  expect(await owner.needs()).toMatchObject([{ code: 'bad_key' }]);
  move = { say: EDIT };
  await owner.runUntilIdle();

  const status = await owner.status();
  expect(status, status.reason).toMatchObject({ state: 'passed', attempts: 1 });
  expect(owner.repo.git('diff', '--name-only', 'main', 'relay/fix-add')).toBe('src/add.js');
  expect(server.calls.at(-1)).toMatchObject({
    api: 'chat',
    key: MADE_UP_KEY,
    prompt: expect.stringContaining('add(2, 2)'),
  });
  // It asks again once it has read the file. Each call is 1,000 tokens in at $5 a million, and 100 out at $30.
  expect(status.cost.worker).toMatchObject({ calls: 2, input_tokens: 2000, usd: expect.closeTo(0.016, 6) });
  const transcript = owner.evidence('fix-add/1/round-1/transcript.log');
  expect(transcript).toMatch(/OPENAI_API_KEY=added-by-the-gateway.*looked/s);
  expect(transcript).not.toMatch(/MADE_UP_KEY=|\[redacted/i);
  expect(owner.result().isolation).toBe('sandbox');
  await owner.relay('verify');
});
