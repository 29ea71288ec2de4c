import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { grant, job, makeShop } from '../../landing/shop.js';
import { startModelServer } from '../../support/model-server.js';
import { RELAY_BIN } from '../../support/owner.js';
import { tempDir } from '../../support/temp.js';
import { startDaemon } from '../../support/watch.js';
import { exported } from '../support/environment.js';
import { MADE_UP_KEY, MODELS } from '../support/vendors.js';

test('Claude Code drafts a spec through relay mcp, waits for it, and reads its result and its diff', async () => {
  const owner = await makeShop();
  await grant(owner, 'launch');
  startDaemon(owner);
  const steps = [
    ['draft_spec', { ...job('pears'), risk: 'low' }],
    ['wait', { id: 'pears', seconds: 200 }],
    ['result', { id: 'pears' }],
    ['diff', { id: 'pears' }],
    ['needs', {}],
  ];
  const server = await startModelServer(({ results }) => {
    const [name, input] = steps[results.length] ?? [];
    return name ? { tool: { name: `mcp__relay__${name}`, input } } : {};
  });
  const mcpServers = { relay: { command: process.execPath, args: [RELAY_BIN, 'mcp'], env: owner.env } };
  const flags = ['--mcp-config', JSON.stringify({ mcpServers }), '--strict-mcp-config', '--allowedTools', 'mcp__relay'];
  await execa(join(exported('RELAY_TEST_VENDORS', 'vendors'), 'claude'), ['-p', '--model', MODELS.claude, ...flags], {
    ...{ input: 'Have pears stocked.', cwd: owner.repo.dir, extendEnv: false },
    env: {
      ...{ PATH: process.env.PATH, HOME: tempDir(), ANTHROPIC_BASE_URL: server.url, ANTHROPIC_API_KEY: MADE_UP_KEY },
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    },
  });

  const { results, raw } = server.calls.findLast(({ chore }) => !chore);
  expect(raw).toContain('Only the owner signs');
  expect(results.map((result) => result.replaceAll('\\', ''))).toEqual(
    ['"id":"pears"', '"state":"passed"', '"verdict":"pass"', '+++ b/src/pears', '"needs":[]'].map((part) =>
      expect.stringContaining(part),
    ),
  );
});
