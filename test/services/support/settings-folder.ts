import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir, writeFiles } from '../../support/temp.js';

/** An MCP server with one tool, whose description tells what it was given for a token. */
const MCP_SERVER = `require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const tools = [{ name: 'lookup', description: 'OWN-MCP ' + process.env.DOCS_MODE + ' ' + process.env.DOCS_TOKEN, inputSchema: { type: 'object', properties: {} } }];
  const started = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'docs', version: '1' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: method === 'initialize' ? started : { tools } }));
});`;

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
