import { expect, test } from 'vitest';
import { startModelServer } from '../../support/model-server.js';
import { FIX_ADD } from '../../support/repo.js';
import { makeNamespace } from '../support/cluster.js';
import { kubernetesSetting, makeOwnerOn } from '../support/sandboxes.js';
import { MADE_UP_KEY, VENDOR_ENV, vendorAgent } from '../support/vendors.js';

test("Claude Code does a spec in a pod, over the daemon's own connection, and the key never enters the cluster", async () => {
  const namespace = await makeNamespace();
  let pods: string;
  const server = await startModelServer(async ({ results }) => {
    pods ??= JSON.stringify(await namespace.pods());
    return { run: ['cat /etc/hostname; env | grep KEY', FIX_ADD][results.length] };
  });
  const config = { worker: vendorAgent('claude', server), limits: { attempts: 1, infra_retries: 0 } };
  const owner = await makeOwnerOn(await kubernetesSetting(namespace), config);
  Object.assign(owner.env, VENDOR_ENV);
  await owner.approve();
  await owner.runUntilIdle();

  expect(await owner.status()).toMatchObject({ state: 'passed' });
  expect(new Set(server.calls.map(({ key }) => key))).toEqual(new Set([MADE_UP_KEY]));
  const last = server.calls.findLast(({ chore }) => !chore);
  expect(last.results[0]).toMatch(/relay-\w+-1-work-1.*ANTHROPIC_API_KEY=/s);
  expect(pods).toContain('-1-work-1');
  expect(last.raw + pods).not.toContain(MADE_UP_KEY);
});
