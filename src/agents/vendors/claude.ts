import { homedir } from 'node:os';
import { join } from 'node:path';
import { countAt, type Json, objectAt, objectsIn } from '../../gateway/apis/api.js';
import { type Fault, faultOf, retryTime } from '../../gateway/faults.js';
import { readLoginFile } from '../login-file.js';
import { byName } from '../settings/mcp.js';
import { CLI_RETRIES, type Conclusion, describeCall, type Login, PLACEHOLDER_KEY, type Vendor } from './vendor.js';

/** Each is needed: with `--safe-mode` alone, the candidate's settings can still replace the base URL. */
const LOAD_NOTHING = ['--setting-sources', '', '--safe-mode', '--strict-mcp-config', '--disable-slash-commands'];
/** The state folder, which only Relay has written to, and nothing else. */
const LOAD_OWNERS = ['--setting-sources', 'user', '--strict-mcp-config'];

/** By the `error` of the message in which Claude Code tells of a failed call. */
const ERROR_STATUS: Record<string, number> = {
  authentication_failed: 401,
  billing_error: 402,
  model_not_found: 404,
  rate_limit: 429,
  server_error: 500,
};

/** Claude Code. */
export const claude: Vendor = {
  api: 'anthropic',
  package: '@anthropic-ai/claude-code',
  settings: { instructionsFile: 'CLAUDE.md', mcpFile: '.claude.json' },
  login: {
    hosts: ['api.anthropic.com:443'],
    fix: "Run `claude setup-token`, and set CLAUDE_CODE_OAUTH_TOKEN in the daemon's environment.",
    read(): Login | undefined {
      const lasting = process.env.CLAUDE_CODE_OAUTH_TOKEN?.trim();
      if (lasting) return { staged: lasting, secrets: [lasting] };
      const file = join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'), '.credentials.json');
      const { accessToken, expiresAt } = objectAt(readLoginFile(file).claudeAiOauth);
      if (typeof accessToken !== 'string') return undefined;
      return { staged: accessToken, secrets: [accessToken], expires: new Date(Number(expiresAt)) };
    },
  },

  start: ({ model, effort, args, servers, stateDir, judging, resume, baseUrl, login }) => ({
    args: [
      ...['-p', '--output-format', 'stream-json', '--verbose', '--dangerously-skip-permissions'],
      '--disallowed-tools=WebSearch',
      ...(model ? [`--model=${model}`] : []),
      ...(effort ? [`--effort=${effort}`] : []),
      ...(servers ? [`--mcp-config=${stateDir}/mcp.json`] : []),
      ...(resume ? ['--continue'] : []),
      ...(judging ? (servers ? LOAD_OWNERS : LOAD_NOTHING) : []),
      ...args,
    ],
    env: {
      CLAUDE_CONFIG_DIR: stateDir,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_MAX_RETRIES: String(CLI_RETRIES),
      ...(baseUrl && { ANTHROPIC_BASE_URL: baseUrl }),
      ...(!login && { ANTHROPIC_API_KEY: PLACEHOLDER_KEY }),
      ...(judging && { CLAUDE_CODE_DISABLE_ATTACHMENTS: '1' }),
    },
    files: {
      // WebFetch would first ask Anthropic's host about each address, and the gateway's own list decides that.
      'settings.json': JSON.stringify({ skipWebFetchPreflight: true }),
      ...(servers && { 'mcp.json': JSON.stringify({ mcpServers: byName(servers) }) }),
    },
    secretEnv: login && { CLAUDE_CODE_OAUTH_TOKEN: login.staged },
  }),

  conclusion(events): Conclusion | undefined {
    const event = events.findLast(({ type }) => type === 'result');
    if (!event) return undefined;
    const count = (name: string): number => countAt(objectAt(event.usage)[name]) ?? 0;
    return {
      // An API failure has the subtype `success`.
      error: event.is_error ? String(event.result ?? event.errors ?? event.subtype) : undefined,
      fault: event.is_error ? faultIn(events, event) : undefined,
      usd: typeof event.total_cost_usd === 'number' ? event.total_cost_usd : undefined,
      tokens: {
        input: count('input_tokens'),
        cachedInput: count('cache_read_input_tokens'),
        cacheWrite: count('cache_creation_input_tokens'),
        output: count('output_tokens'),
      },
    };
  },

  describe(event): string | undefined {
    if (event.type === 'result') return event.is_error ? `error: ${event.result ?? event.subtype}` : undefined;
    return describeBlocks(objectAt(event.message).content) || undefined;
  },
};

function faultIn(events: Json[], result: Json): Fault | undefined {
  const last = (wanted: string): Json => events.findLast(({ type }) => type === wanted) ?? {};
  const named = ERROR_STATUS[String(last('assistant').error)];
  const status = named === 402 ? named : (countAt(result.api_error_status) ?? named);
  if (!status) return undefined;
  const limit = objectAt(last('rate_limit_event').rate_limit_info);
  const isSpent = status === 429 && limit.status === 'rejected';
  return {
    ...faultOf(status, String(result.result)),
    ...(isSpent && { retryAt: retryTime(Number(limit.resetsAt) * 1000) }),
  };
}

function describeBlocks(content: unknown): string {
  if (typeof content === 'string') return content;
  const describe = (block: Json): string =>
    block.type === 'tool_use'
      ? describeCall(block.name, objectAt(block.input))
      : describeBlocks(block.text ?? block.content);
  return objectsIn(content).map(describe).filter(Boolean).join('\n');
}
