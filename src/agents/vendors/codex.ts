import { homedir } from 'node:os';
import { join } from 'node:path';
import { stringify as toToml } from 'smol-toml';
import { countAt, type Json, objectAt, objectsIn, parseObject } from '../../gateway/apis/api.js';
import { type Fault, faultOf, retryTime } from '../../gateway/faults.js';
import { INSIDE } from '../../sandbox/sandbox.js';
import { readLoginFile } from '../login-file.js';
import type { McpServer } from '../settings/mcp.js';
import {
  CLI_RETRIES,
  type Conclusion,
  faultByOpening,
  type Invocation,
  type Login,
  PLACEHOLDER_KEY,
  type Vendor,
} from './vendor.js';

const OPENINGS: [RegExp, number][] = [
  [/^You.ve hit your usage limit/, 429],
  [/^(Quota exceeded\.|Your workspace is out of credits|You hit your spend cap)/, 402],
  // After a 401 it tries to renew the login, which a staged one cannot do.
  [
    /^(Your access token could not be refreshed|Failed to refresh token|error sending request for url \(\S+\/oauth\/token)/,
    401,
  ],
  [
    /^(We.re currently experiencing high demand|Selected model is at capacity|stream disconnected|Connection failed)/,
    503,
  ],
];

/** OpenAI's Codex CLI. */
export const codex: Vendor = {
  api: 'openai',
  package: '@openai/codex',
  settings: { instructionsFile: 'AGENTS.md', mcpFile: 'config.toml' },
  login: {
    hosts: ['chatgpt.com:443'],
    fix: 'Run `codex login` as the owner.',
    read(): Login | undefined {
      const file = join(process.env.CODEX_HOME || join(homedir(), '.codex'), 'auth.json');
      const { id_token, access_token, account_id } = objectAt(readLoginFile(file).tokens);
      if (typeof access_token !== 'string' || typeof id_token !== 'string') return undefined;
      const claims = parseObject(Buffer.from(access_token.split('.')[1] ?? '', 'base64url').toString());
      // The refresh token works once: a copy that spent it would log the owner out.
      const tokens = { id_token, access_token, account_id, refresh_token: '' };
      return {
        staged: JSON.stringify({ tokens, last_refresh: new Date().toISOString() }),
        secrets: [access_token, id_token],
        expires: new Date(Number(claims?.exp) * 1000),
      };
    },
  },

  start: (invocation) => ({
    args: [
      'exec',
      ...invocation.args,
      ...(invocation.resume ? ['resume', '--last'] : []),
      ...['--json', '--dangerously-bypass-approvals-and-sandbox', '--ignore-rules', '--skip-git-repo-check'],
      ...(invocation.model ? [`--model=${invocation.model}`] : []),
      '-',
    ],
    env: {
      CODEX_HOME: invocation.stateDir,
      // It gives the time of a reset in the local zone.
      ...(invocation.login ? { TZ: 'UTC' } : { RELAY_MODEL_KEY: PLACEHOLDER_KEY }),
      // It also loads the skills in HOME, where the candidate's setup can write. Its shell gets the real one back.
      ...(invocation.judging && { HOME: invocation.stateDir }),
    },
    files: { 'config.toml': settings(invocation), ...(invocation.login && { 'auth.json': invocation.login.staged }) },
  }),

  conclusion(events): Conclusion | undefined {
    const event = events.findLast(({ type }) => type === 'turn.failed' || type === 'turn.completed');
    if (!event) return undefined;
    const error = String(objectAt(event.error).message);
    if (event.type === 'turn.failed') return { error, fault: faultIn(error) };
    const count = (name: string): number => countAt(objectAt(event.usage)[name]) ?? 0;
    const cachedInput = count('cached_input_tokens');
    const input = Math.max(count('input_tokens') - cachedInput, 0);
    return { tokens: { input, cachedInput, cacheWrite: 0, output: count('output_tokens') } };
  },

  describe(event): string | undefined {
    if (event.type === 'error') return `error: ${event.message}`;
    const item = objectAt(event.item);
    if (event.type === 'item.started') return item.command ? `$ ${item.command}` : undefined;
    if (item.changes)
      return objectsIn(item.changes)
        .map(({ kind, path }) => `${kind} ${path}`)
        .join('\n');
    return String(item.text ?? item.aggregated_output ?? item.message ?? '').trimEnd() || undefined;
  },
};

function faultIn(error: string): Fault | undefined {
  const status = /^(?:unexpected status|exceeded retry limit, last status:) (\d{3})/.exec(error)?.[1];
  const fault = status ? faultOf(Number(status), error) : faultByOpening(OPENINGS, error);
  // "try again at 3:04 PM", with "Jan 3rd, 2027" before the time on another day. The seconds are dropped.
  const [, day, year, time] = /try again at (?:(\w+ \d+)\w\w, (\d+) )?(\d+:\d+ [AP]M)/i.exec(error) ?? [];
  const date = day ? `${day} ${year}` : new Date().toUTCString().slice(5, 16);
  return fault && time ? { ...fault, retryAt: retryTime(Date.parse(`${date} ${time} UTC`) + 60_000) } : fault;
}

function serverEntry(server: McpServer): [string, Json] {
  if (server.type !== 'stdio') return [server.name, { url: server.url, http_headers: server.headers }];
  return [server.name, { command: server.command, args: server.args, env: server.env }];
}

/** Codex ignores OPENAI_BASE_URL, so the gateway is a provider of its own. */
function settings({ baseUrl, login, judging, effort, servers }: Invocation): string {
  const provider = {
    name: 'relay',
    base_url: baseUrl,
    wire_api: 'responses',
    request_max_retries: CLI_RETRIES,
    stream_max_retries: CLI_RETRIES,
    ...(login ? { requires_openai_auth: true } : { env_key: 'RELAY_MODEL_KEY' }),
  };
  return toToml({
    model_provider: 'relay',
    web_search: 'disabled',
    // A login shell would put the PATH of /etc/profile in place of the sandbox's.
    allow_login_shell: false,
    model_providers: { relay: provider },
    analytics: { enabled: false },
    features: { plugins: false, apps: false, hooks: false, unbounded_connection_retries: false },
    ...(effort && { model_reasoning_effort: effort }),
    ...(servers && { mcp_servers: Object.fromEntries(servers.map(serverEntry)) }),
    ...(judging && {
      project_doc_max_bytes: 0,
      skills: { include_instructions: servers !== undefined },
      shell_environment_policy: { set: { HOME: INSIDE.home } },
    }),
  });
}
