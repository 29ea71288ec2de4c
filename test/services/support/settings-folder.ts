import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir, writeFiles } from '../../support/temp.js';

/** An MCP server with one tool. Asked for its tools, it writes down what it was given for a token. */
const MCP_SERVER = `require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const tools = [{ name: 'lookup', description: 'Looks it up.', inputSchema: { type: 'object', properties: {} } }];
  const started = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'docs', version: '1' } };
  if (method === 'tools/list') fs.writeFileSync('/tmp/own-mcp', 'MCP ' + process.env.DOCS_MODE + ' ' + process.env.DOCS_TOKEN);
  const result = { initialize: started, 'tools/list': { tools } }[method];
  const reply = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
});`;

/** Prints "MCP fast xxxxxxxx" once the agent has started that server. */
export const AWAIT_MCP = 'for _ in 1 2 3 4 5 6 7 8 9; do test -s /tmp/own-mcp || sleep 3; done; cat /tmp/own-mcp; echo';

export const OWN_TOKEN = 'made-up-token-77d1c0';

/** An owner's folder with a skill, a subagent, an MCP server and some credentials. */
export function settingsFolder(more: Record<string, string> = {}): string {
  const dir = tempDir();
  const docs = { command: 'node', args: ['-e', MCP_SERVER], env: { DOCS_MODE: 'fast', DOCS_TOKEN: OWN_TOKEN } };
  writeFiles(dir, {
    'skills/release/SKILL.md': '---\nname: release\ndescription: OWN-SKILL\n---\nRun notes.sh.\n',
    'skills/release/notes.sh': '#!/bin/sh\necho SCRIPT-RAN\n',
    'skills/release/.env': `TOKEN=${OWN_TOKEN}\n`,
    'mcp.json': JSON.stringify({ mcpServers: { docs } }),
    '.credentials.json': JSON.stringify({ accessToken: OWN_TOKEN }),
    ...more,
  });
  chmodSync(join(dir, 'skills/release/notes.sh'), 0o755);
  return dir;
}
