import { expect, test } from 'vitest';
import { answering, runsOnce, startModelServer } from '../../support/model-server.js';
import { NODE_POLICY } from '../../support/owner.js';
import { ADD_PROJECT, FIX_ADD, makeRepo } from '../../support/repo.js';
import { verdict } from '../../support/scripted.js';
import { LOOK, MENTIONS, PLANT_IN_HOME, PLANTED, plantedIn, STANDARDS } from '../support/planted.js';
import { AWAIT_MCP, OWN_TOKEN, settingsFolder } from '../support/settings-folder.js';
import { ownerWithVendors, VENDOR_NAMES, vendorAgent } from '../support/vendors.js';

const SUBAGENT = '---\nname: scout\ndescription: OWN-SUBAGENT\n---\nLook around.\n';
const VENDORS = {
  claude: {
    options: { model: 'claude-sonnet-4-6', args: ['--append-system-prompt', "OWN-ARG $(it's text)"] },
    files: { 'agents/scout.md': SUBAGENT },
    sent: ['"effort":"low"', "OWN-ARG $(it's text)", 'OWN-SUBAGENT'],
  },
  codex: {
    options: { args: ['-c', 'developer_instructions="OWN-ARG"'] },
    files: { 'agents/scout.toml': 'name = "scout"\ndescription = "OWN-SUBAGENT"\ndeveloper_instructions = "Look."\n' },
    sent: ['"effort":"low"', 'OWN-ARG', 'OWN-SUBAGENT', 'Looks it up'],
  },
  gemini: {
    options: { model: 'gemini-3.1-pro-preview', args: ['--prompt', 'OWN-ARG'] },
    files: { 'agents/scout.md': SUBAGENT },
    sent: ['"thinkingLevel":"LOW"', 'OWN-ARG', 'OWN-SUBAGENT'],
  },
};
const USE = `${AWAIT_MCP}; find /relay/home /tmp -name notes.sh -exec {} \\; 2>/dev/null; echo "copies: $(grep -rls '${OWN_TOKEN.replace('-', '[-]')}' /relay /run/relay /tmp | wc -l) in $HOME"`;

test.each(VENDOR_NAMES)(
  "%s has its owner's set-up in both roles, and as reviewer none of the candidate's",
  async (name) => {
    // Codex shows MCP tools and subagents only to a model that searches for them.
    const search = { tool: { name: 'tool_search', input: { query: 'lookup spawn agent' } } };
    const searchesAndRuns = (command) => (call) =>
      name === 'codex' && !call.raw.includes('tool_search_output') ? search : runsOnce(command)(call);
    const working = await startModelServer(searchesAndRuns(`${USE}; ${FIX_ADD}; ${MENTIONS}`));
    const reviewing = await startModelServer(searchesAndRuns(`${USE}; ${LOOK}; ${answering(verdict())}`));
    const { options, files, sent } = VENDORS[name];
    const own = { ...options, effort: 'low', instructions: 'OWN-INSTRUCTION', settings: settingsFolder(files) };
    const owner = await ownerWithVendors(
      {
        agents: { own: vendorAgent(name, working, own) },
        worker: 'own',
        reviewer: { agent: 'own', base_url: vendorAgent(name, reviewing).base_url },
        policy: { ...NODE_POLICY, setup: PLANT_IN_HOME },
        limits: { attempts: 1, review_retries: 0 },
      },
      makeRepo({ ...ADD_PROJECT, ...PLANTED }),
    );
    await owner.approve();
    await owner.runUntilIdle();

    const { outcome, reason, rounds } = owner.result();
    expect(outcome, reason).toBe('passed');
    for (const { calls } of [working, reviewing]) {
      const { raw, results } = calls.findLast(({ chore }) => !chore);
      const wanted = [...sent, 'OWN-INSTRUCTION'];
      expect(raw).toMatch(/OWN-SKILL|release\/SKILL\.md/);
      expect(wanted.filter((one) => !raw.includes(one))).toEqual([]);
      expect(results[0]).toMatch(/MCP fast xxxxxxxx\s+SCRIPT-RAN\s+copies: 0 in \/relay\/home\b/);
    }
    expect(plantedIn(working.calls.at(-1)).join()).toContain('SKILL');
    for (const call of reviewing.calls) expect(plantedIn(call)).toEqual(STANDARDS);
    expect(reviewing.calls.at(-1).results[0]).toContain('No such file');

    const [{ worker, review }] = rounds;
    expect(worker.settings.agent).toMatchObject({ args: options.args, effort: 'low' });
    expect([worker.settings_sha256, worker.settings_sha256.length]).toEqual([review.runs[0].settings_sha256, 64]);
    await owner.relay('verify');
  },
);
