import { homedir } from 'node:os';
import { join } from 'node:path';
import { stringify as toToml } from 'smol-toml';
import { countAt, objectAt, objectsIn, parseObject } from '../../gateway/apis/api.js';
import { openai } from '../../gateway/apis/openai.js';
import { readLoginFile } from '../login-file.js';
import { CLI_RETRIES, type Conclusion, type Invocation, type Login, PLACEHOLDER_KEY, type Vendor } from './vendor.js';

/** OpenAI's Codex CLI. */
export const codex: Vendor = {
  api: openai,
  package: '@openai/codex',
  baseUrl: 'https://api.openai.com/v1',
  keyVariable: 'OPENAI_API_KEY',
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
      ...(invocation.resume ? ['resume', '--last'] : []),
      ...['--json', '--dangerously-bypass-approvals-and-sandbox', '--ignore-rules', '--skip-git-repo-check'],
      ...(invocation.model ? [`--model=${invocation.model}`] : []),
      '-',
    ],
    env: { CODEX_HOME: invocation.stateDir, ...(!invocation.login && { RELAY_MODEL_KEY: PLACEHOLDER_KEY }) },
    files: { 'config.toml': settings(invocation), ...(invocation.login && { 'auth.json': invocation.login.staged }) },
  }),

  conclusion(event): Conclusion | undefined {
    if (event.type === 'turn.failed') return { error: String(objectAt(event.error).message) };
    if (event.type !== 'turn.completed') return undefined;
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

/** Codex ignores OPENAI_BASE_URL, so the gateway is a provider of its own. */
function settings({ baseUrl, login, judging }: Invocation): string {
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
    ...(judging && { project_doc_max_bytes: 0, skills: { include_instructions: false } }),
  });
}
