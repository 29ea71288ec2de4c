import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startModelServer } from '../../support/model-server.js';
import { FIX_ADD } from '../../support/repo.js';
import { processesWith } from '../../support/watch.js';
import { dockerSetting, makeOwnerOn } from '../support/sandboxes.js';
import { LOOK_FOR_KEY, MADE_UP_KEY, MODELS, VENDOR_ENV, vendorAgent } from '../support/vendors.js';

const SETTINGS = { bwrap: () => ({ sandbox: { driver: 'bwrap' }, env: {} }), docker: dockerSetting };

function filesHolding(dir: string, text: string): string[] {
  return readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((path) => readFileSync(path).includes(text));
}

test.each(['bwrap', 'docker'])('Claude Code does a spec on %s, and only the server sees the key', async (driver) => {
  let listed: { cli: number[]; key: number[] };
  const server = await startModelServer(({ results }) => {
    listed = { cli: processesWith(`--model=${MODELS.claude}`), key: processesWith(MADE_UP_KEY) };
    return { run: [LOOK_FOR_KEY, FIX_ADD][results.length] };
  });
  const owner = await makeOwnerOn(SETTINGS[driver](), {
    worker: vendorAgent('claude', server),
    limits: { attempts: 1, infra_retries: 0 },
  });
  Object.assign(owner.env, VENDOR_ENV);
  await owner.approve();
  const daemon = await owner.try('daemon', '--until-idle');

  expect(await owner.status()).toMatchObject({ state: 'passed' });
  expect(owner.repo.git('show', 'relay/fix-add:src/add.js')).toContain('a + b');
  expect(new Set(server.calls.map(({ key }) => key))).toEqual(new Set([MADE_UP_KEY]));
  const last = server.calls.findLast(({ chore }) => !chore);
  expect(last).toMatchObject({ model: MODELS.claude, prompt: expect.stringContaining('add(2, 2) is 4') });
  expect(last.results[0]).toMatch(/ANTHROPIC_API_KEY=added-by-the-gateway.*looked/s);
  expect(last.raw).not.toContain(MADE_UP_KEY);
  expect(listed.cli).not.toEqual([]);
  expect(listed.key).toEqual([]);
  expect(daemon.stderr).toContain('fix-add');
  expect(daemon.stdout + daemon.stderr).not.toContain(MADE_UP_KEY);
  expect(filesHolding(owner.home, 'added-by-the-gateway')).not.toEqual([]);
  expect(filesHolding(owner.home, MADE_UP_KEY)).toEqual([]);
  expect(await owner.relay('logs', 'fix-add')).toContain(`$ ${FIX_ADD}`);
  await owner.relay('verify');
});
