import { join } from 'node:path';
import { expect, test } from 'vitest';
import { answering, runsOnce, startModelServer } from '../../support/model-server.js';
import { NODE_POLICY } from '../../support/owner.js';
import { ADD_PROJECT, FIX_ADD, makeRepo } from '../../support/repo.js';
import { verdict } from '../../support/scripted.js';
import { journalOf, startDaemon, until, untilLogged, untilState } from '../../support/watch.js';
import { exported } from '../support/environment.js';
import { LOOK, PLANT_IN_HOME, PLANTED, plantedIn, STANDARDS } from '../support/planted.js';
import { dockerSetting } from '../support/sandboxes.js';
import { AWAIT_MCP, settingsFolder } from '../support/settings-folder.js';
import { LOOK_FOR_KEY, MADE_UP_KEY, ownerWithVendors, UNTIL_SAVED } from '../support/vendors.js';

const bin = (name: string) => join(exported('RELAY_TEST_VENDORS', 'vendors'), name);
const OPENCODE_SETTINGS = {
  provider: {
    relay: {
      npm: '@ai-sdk/openai-compatible',
      options: { baseURL: '{env:RELAY_MODEL_URL}', apiKey: '{env:OPENAI_API_KEY}' },
      models: { 'another-model': {}, 'gpt-5.5': {} },
    },
  },
  model: 'relay/another-model',
};

/** As docs/agents.md gives them. */
const AGENTS = {
  opencode: ({ url }) => ({
    run: 'OPENCODE_CONFIG=$RELAY_SETTINGS/opencode.json opencode acp',
    bin: bin('opencode'),
    api: 'openai',
    base_url: `${url}/v1`,
    model: 'gpt-5.5',
    settings: settingsFolder({ 'opencode.json': JSON.stringify(OPENCODE_SETTINGS) }),
  }),
  gemini: ({ url }) => ({
    bin: bin('gemini'),
    args: ['--acp', '--skip-trust'],
    model: 'gemini-2.5-pro',
    api: 'google',
    base_url: url,
    settings: settingsFolder(),
  }),
};
const agentOf = (name, server) => ({ agent: 'acp', api_key_env: 'MADE_UP_KEY', ...AGENTS[name](server) });

test.each(Object.keys(AGENTS))(
  '%s works, is cancelled, resumes its conversation and reviews, all metered and with no key',
  async (name) => {
    let isDown = true;
    const working = await startModelServer(({ results, raw }) => {
      if (!raw.includes('USE-PLUS'))
        return {
          run: [`echo REMEMBER-$((6*7)); ${AWAIT_MCP}; ${LOOK_FOR_KEY}`, UNTIL_SAVED][results.length] ?? 'sleep 600',
        };
      if (isDown) return { status: 402 };
      return results.join().includes('FIXED') ? { say: 'All mended.' } : { run: `${FIX_ADD}; echo FIXED` };
    });
    const reviewing = await startModelServer(runsOnce(`${LOOK}; ${answering(verdict())}`));
    const owner = await ownerWithVendors(
      {
        worker: agentOf(name, working),
        reviewer: agentOf(name, reviewing),
        policy: { ...NODE_POLICY, setup: PLANT_IN_HOME },
        limits: { attempts: 1, review_retries: 0 },
      },
      makeRepo({ ...ADD_PROJECT, ...PLANTED }),
    );
    await owner.approve();
    startDaemon(owner);
    await untilLogged(owner, 'fix-add/1/round-1/transcript.log', 'sleep 600');
    await owner.relay('revise', 'fix-add', 'USE-PLUS', '--key', owner.key);
    const causes = () => journalOf(owner).flatMap(({ type, data }) => (type === 'suspended' ? data.cause : []));
    await until(() => causes().length === 2);
    isDown = false;
    await until(async () => (await owner.needs()).length > 0);
    await owner.relay('resume');
    await untilState(owner, 'passed');

    expect(causes()).toEqual(['steered', 'no_credit']);
    const last = working.calls.findLast(({ chore }) => !chore);
    expect(last.results.join()).toMatch(
      /REMEMBER-42\s+MCP fast xxxxxxxx.*_API_KEY=added-by-the-gateway.*looked.*FIXED/s,
    );
    expect([last.key, last.raw.includes(MADE_UP_KEY)]).toEqual([MADE_UP_KEY, false]);
    expect(last.model).toBe(name === 'opencode' ? 'gpt-5.5' : 'gemini-2.5-pro');
    expect(plantedIn(last).length).toBeGreaterThan(0);
    for (const call of reviewing.calls.filter(({ chore }) => !chore)) expect(plantedIn(call)).toEqual(STANDARDS);
    expect(reviewing.calls.findLast(({ chore }) => !chore).results[0]).toContain('No such file');

    const { cost } = await owner.status();
    expect(cost.reviewer).toMatchObject({ calls: reviewing.calls.length, output_tokens: 100 * reviewing.calls.length });
    expect(cost.worker.usd).toBeGreaterThan(0);
    const logs = await owner.relay('logs', 'fix-add');
    expect(logs).toMatch(/REMEMBER-\$.*sleep 600.*echo FIXED.*^All mended\.$/ms);
    expect(logs).not.toContain('sessionUpdate');
    await owner.relay('verify');
  },
);

test('opencode needs no settings for a provider that it knows, in a container too, and `doctor` checks its model', async () => {
  const server = await startModelServer(runsOnce(FIX_ADD));
  const { sandbox, env } = dockerSetting();
  const route = { api: 'anthropic', base_url: server.url, api_key_env: 'MADE_UP_KEY' };
  const worker = { agent: 'acp', bin: bin('opencode'), args: ['acp'], ...route };
  const owner = await ownerWithVendors({ sandbox, worker: { ...worker, model: 'claude-sonet-4-6' } });
  Object.assign(owner.env, env);
  const { stdout } = await owner.try('doctor', '--quick', '--live');
  expect(stdout).toContain('speaks the Agent Client Protocol');
  expect(stdout).toMatch(/problem.*offers no model "claude-sonet-4-6".*Did you mean claude-sonnet-4-6/);
  expect(server.calls).toEqual([]);

  owner.configure({ sandbox, worker: { ...worker, model: 'claude-sonnet-4-6', effort: 'low' } });
  await owner.approve();
  await owner.runUntilIdle();
  expect(owner.result()).toMatchObject({ outcome: 'passed' });
  expect(server.calls.findLast(({ chore }) => !chore)).toMatchObject({
    model: 'claude-sonnet-4-6',
    raw: expect.stringContaining('"effort":"low"'),
  });
});
