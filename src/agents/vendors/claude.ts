import { homedir } from 'node:os';
import { join } from 'node:path';
import { anthropic } from '../../gateway/apis/anthropic.js';
import { countAt, type Json, objectAt, objectsIn } from '../../gateway/apis/api.js';
import { readLoginFile } from '../login-file.js';
import { CLI_RETRIES, type Conclusion, describeCall, type Login, PLACEHOLDER_KEY, type Vendor } from './vendor.js';

/** Each is needed: with `--safe-mode` alone, the candidate's settings can still replace the base URL. */
const LOAD_NOTHING = ['--setting-sources', '', '--safe-mode', '--strict-mcp-config', '--disable-slash-commands'];

/** Claude Code. */
export const claude: Vendor = {
  api: anthropic,
  package: '@anthropic-ai/claude-code',
  baseUrl: 'https://api.anthropic.com',
  keyVariable: 'ANTHROPIC_API_KEY',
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

  start: ({ model, stateDir, judging, resume, baseUrl, login }) => ({
    args: [
      ...['-p', '--output-format', 'stream-json', '--verbose', '--dangerously-skip-permissions'],
      '--disallowed-tools=WebSearch',
      ...(model ? [`--model=${model}`] : []),
      ...(resume ? ['--continue'] : []),
      ...(judging ? LOAD_NOTHING : []),
    ],
    env: {
      CLAUDE_CONFIG_DIR: stateDir,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_MAX_RETRIES: String(CLI_RETRIES),
      ...(baseUrl && { ANTHROPIC_BASE_URL: baseUrl }),
      ...(!login && { ANTHROPIC_API_KEY: PLACEHOLDER_KEY }),
      ...(judging && { CLAUDE_CODE_DISABLE_ATTACHMENTS: '1' }),
    },
    secretEnv: login && { CLAUDE_CODE_OAUTH_TOKEN: login.staged },
  }),

  conclusion(event): Conclusion | undefined {
    if (event.type !== 'result') return undefined;
    const count = (name: string): number => countAt(objectAt(event.usage)[name]) ?? 0;
    return {
      // An API failure has the subtype `success`.
      error: event.is_error ? String(event.result ?? event.errors ?? event.subtype) : undefined,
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

function describeBlocks(content: unknown): string {
  if (typeof content === 'string') return content;
  const describe = (block: Json): string =>
    block.type === 'tool_use'
      ? describeCall(block.name, objectAt(block.input))
      : describeBlocks(block.text ?? block.content);
  return objectsIn(content).map(describe).filter(Boolean).join('\n');
}
