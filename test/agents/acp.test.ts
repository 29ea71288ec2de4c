import { expect, test } from 'vitest';
import { shellQuote } from '../../src/model/text.js';
import { makeOwner } from '../support/owner.js';
import { FIX_ADD } from '../support/repo.js';

/** An agent that opens a session as it should, and does `onPrompt` with its prompt. The real ones are in test/services. */
function agentThat(onPrompt: string) {
  const script = `const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const say = (text) => send({ method: 'session/update', params: { sessionId: 's', update: { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } } } });
setInterval(() => {}, 1000);
readline.createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, error } = JSON.parse(line);
  if (error) say('Refused: ' + error.code);
  if (method === 'initialize') send({ id, result: { protocolVersion: 1 } });
  if (method === 'session/new') send({ id, result: { sessionId: 's' } });
  if (method === 'session/prompt') { ${onPrompt} }
});`;
  return { agent: 'acp', run: `exec node -e ${shellQuote(script)}` };
}

async function attemptBy(worker: object, limits = {}) {
  const owner = await makeOwner({ worker, limits: { attempts: 1, ...limits } });
  await owner.approve();
  const { stderr } = await owner.try('daemon', '--until-idle');
  return { ...owner.result(), stderr, transcript: owner.evidence('fix-add/1/round-1/transcript.log') };
}

test("an agent that never leaves still finishes, gets none of the host's files, and cannot write on the daemon's terminal", async () => {
  const { outcome, transcript, stderr } = await attemptBy(
    agentThat(`console.log('A banner.'); say('One '); say('line. ');
send({ id: 'FORGED', result: {} });
send({ id: 7, method: 'fs/read_text_file', params: { sessionId: 's', path: '/etc/hostname' } });
child_process.execSync(${JSON.stringify(FIX_ADD)});
readline.createInterface({ input: process.stdin }).once('line', () => send({ id, result: { stopReason: 'end_turn' } }));`),
  );
  expect([outcome, transcript]).toEqual(['passed', 'A banner.\nOne line. Refused: -32601\n']);
  expect(stderr).toContain('fix-add');
  expect(stderr).not.toContain('FORGED');
});

test.each([
  ['goes silent', agentThat("say('Thinking')"), 'stalled', 'limits.stall'],
  ['gives up its turn', agentThat("send({ id, result: { stopReason: 'max_tokens' } })"), 'worker_error', 'max_tokens'],
  ['dies', agentThat("console.error('Out of luck.'); process.exit(7)"), 'worker_error', 'status 7: Out of luck.'],
  ['sends a line without end', { agent: 'acp', run: 'cat /dev/zero' }, 'worker_error', 'Agent Client Protocol'],
  ['speaks no protocol', { agent: 'acp', run: FIX_ADD }, 'worker_error', 'Agent Client Protocol'],
])('one that %s passes nothing', async (_what, worker, outcome, reason) => {
  const limits = outcome === 'stalled' ? { stall: '3s' } : {};
  expect(await attemptBy(worker, limits)).toMatchObject({ outcome, reason: expect.stringContaining(reason) });
});
