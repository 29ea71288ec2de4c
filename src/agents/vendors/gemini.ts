import { homedir } from 'node:os';
import { join } from 'node:path';
import { countAt, objectAt } from '../../gateway/apis/api.js';
import { type Fault, retryTime } from '../../gateway/faults.js';
import { INSIDE } from '../../sandbox/sandbox.js';
import { readLoginFile } from '../login-file.js';
import { byName } from '../settings/mcp.js';
import {
  CLI_RETRIES,
  type Conclusion,
  describeCall,
  faultByOpening,
  type Invocation,
  type Login,
  PLACEHOLDER_KEY,
  type Vendor,
} from './vendor.js';

/** Google's own sentences, which the CLI passes on without their status. */
const OPENINGS: [RegExp, number][] = [
  [/^You have exhausted your daily quota/, 402],
  [/^(You have exhausted your capacity|Resource (has been )?exhausted|Quota exceeded for|No capacity available)/, 429],
  [/^Request (had invalid|is missing required) authentication credential/, 401],
  [/^Requested entity was not found/, 404],
  [
    /^(Internal error encountered|An internal error has occurred|The service is currently unavailable|The model is overloaded)/,
    503,
  ],
];

/** Google's Gemini CLI. */
export const gemini: Vendor = {
  api: 'google',
  package: '@google/gemini-cli',
  settings: { instructionsFile: 'GEMINI.md', mcpFile: 'settings.json', under: '.gemini' },
  login: {
    hosts: ['cloudcode-pa.googleapis.com:443'],
    fix: 'Run `gemini` as the owner, which signs in or renews the login.',
    read(): Login | undefined {
      const file = join(process.env.GEMINI_CLI_HOME || homedir(), '.gemini/oauth_creds.json');
      const { access_token, expiry_date } = readLoginFile(file);
      if (typeof access_token !== 'string') return undefined;
      return { staged: access_token, secrets: [access_token], expires: new Date(Number(expiry_date)) };
    },
  },

  start: (invocation) => {
    const { model, folder, judging, stateDir, resume, baseUrl, login } = invocation;
    return {
      args: [
        ...['--output-format', 'stream-json', '--yolo', '--skip-trust'],
        // Its file tools reach only these folders, and it loads the GEMINI.md of each. A reviewer reads by its shell.
        `--include-directories=${[...(judging ? [] : [folder]), INSIDE.input, INSIDE.output]}`,
        ...(model ? [`--model=${model}`] : []),
        ...(resume ? ['--resume=latest'] : []),
        ...invocation.args,
      ],
      env: {
        GEMINI_CLI_HOME: stateDir,
        GEMINI_CLI_NO_RELAUNCH: 'true',
        ...(login ? { GOOGLE_GENAI_USE_GCA: 'true' } : { GEMINI_API_KEY: PLACEHOLDER_KEY }),
        ...(baseUrl && { [login ? 'CODE_ASSIST_ENDPOINT' : 'GOOGLE_GEMINI_BASE_URL']: baseUrl }),
      },
      files: { '.gemini/settings.json': settings(invocation) },
      secretEnv: login && { GOOGLE_CLOUD_ACCESS_TOKEN: login.staged },
    };
  },

  conclusion(events): Conclusion | undefined {
    const event = events.findLast(({ type }) => type === 'result');
    if (!event) return undefined;
    const error = event.status === 'success' ? undefined : String(objectAt(event.error).message ?? event.status);
    const count = (name: string): number => countAt(objectAt(event.stats)[name]) ?? 0;
    const input = Math.max(count('input_tokens') - count('cached'), 0);
    return {
      error,
      fault: error ? faultIn(error) : undefined,
      tokens: { input, cachedInput: count('cached'), cacheWrite: 0, output: count('output_tokens') },
    };
  },

  describe(event): string | undefined {
    if (event.type === 'tool_use') return describeCall(event.tool_name, objectAt(event.parameters));
    const error = event.type === 'error' ? event.message : objectAt(event.error).message;
    if (error) return `error: ${error}`;
    return String((event.role === 'assistant' ? event.content : event.output) ?? '').trimEnd() || undefined;
  },
};

function faultIn(error: string): Fault | undefined {
  const said = /^\[API Error: (.*?)\]?$/m.exec(error)?.[1] ?? '';
  const fault = faultByOpening(OPENINGS, said);
  const [reset, hours = 0, minutes = 0, seconds = 0] = /reset after (?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?/.exec(said) ?? [];
  const waitMs = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
  return fault && reset ? { ...fault, retryAt: retryTime(Date.now() + waitMs) } : fault;
}

function settings({ login, judging, effort, servers }: Invocation): string {
  // Gemini 2.5 takes a number of tokens, and later models a level.
  const thinkingConfig = /^\d+$/.test(effort ?? '')
    ? { thinkingBudget: Number(effort) }
    : { thinkingLevel: effort?.toUpperCase() };
  const override = { match: { model: 'chat-base' }, modelConfig: { generateContentConfig: { thinkingConfig } } };
  return JSON.stringify({
    security: { auth: { selectedType: login ? 'oauth-personal' : 'gemini-api-key' } },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: CLI_RETRIES + 1 },
    privacy: { usageStatisticsEnabled: false },
    tools: { exclude: ['google_web_search'] },
    ...(effort && { modelConfigs: { customOverrides: [override] } }),
    ...(servers && { mcpServers: byName(servers) }),
    ...(judging && {
      skills: { enabled: servers !== undefined },
      hooksConfig: { enabled: false },
    }),
  });
}
