import { parse as parseToml } from 'smol-toml';
import { decodeText } from '../../config/typed/source.js';
import { type Json, objectAt } from '../../gateway/apis/api.js';
import { InputError } from '../../model/errors.js';

/** Any agent's servers may be listed in these, under `mcpServers`. */
export const MCP_FILES = ['mcp.json', '.mcp.json'];

export type McpServer =
  | { name: string; type: 'stdio'; command: string; args: string[]; env: Record<string, string> }
  | { name: string; type: 'http' | 'sse'; url: string; headers: Record<string, string> };

/** The servers in a file of any of the vendors, whose forms differ only in names. */
export function readMcpServers(path: string, content: Buffer): McpServer[] {
  const file = parse(path, decodeText(content, path));
  return Object.entries(objectAt(file.mcpServers ?? file.mcp_servers)).flatMap(([name, value]): McpServer[] => {
    const {
      command,
      args = [],
      env,
      url,
      httpUrl = url,
      type,
      headers,
      http_headers,
      enabled,
      disabled,
    } = objectAt(value);
    if (enabled === false || disabled === true) return [];
    if (typeof command === 'string')
      return [{ name, type: 'stdio', command, args: [args].flat().map(String), env: textsIn(env) }];
    if (typeof httpUrl !== 'string') throw new InputError(`${path}: the MCP server ${name} has no command and no url.`);
    return [{ name, type: type === 'sse' ? type : 'http', url: httpUrl, headers: textsIn(headers ?? http_headers) }];
  });
}

/** As Claude Code and Gemini CLI read them. */
export function byName(servers: McpServer[]): Json {
  return Object.fromEntries(servers.map(({ name, ...server }) => [name, server]));
}

function parse(path: string, text: string): Json {
  const isToml = path.endsWith('.toml');
  try {
    return objectAt(isToml ? parseToml(text) : JSON.parse(text.trim() || '{}'));
  } catch {
    // A parser's message could quote a credential.
    const fix = isToml
      ? undefined
      : 'JSON takes only straight double quotes, no comments and no comma before a bracket.';
    throw new InputError(`${path} is not ${isToml ? 'TOML' : 'JSON'}.`, { fix });
  }
}

function textsIn(fields: unknown): Record<string, string> {
  return Object.fromEntries(Object.entries(objectAt(fields)).map(([name, value]) => [name, String(value)]));
}
