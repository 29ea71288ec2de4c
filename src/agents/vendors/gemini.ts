import { homedir } from 'node:os';
import { join } from 'node:path';
import { countAt, objectAt } from '../../gateway/apis/api.js';
import { google } from '../../gateway/apis/google.js';
import { INSIDE } from '../../sandbox/sandbox.js';
import { readLoginFile } from '../login-file.js';
import {
  CLI_RETRIES,
  type Conclusion,
  describeCall,
  type Invocation,
  type Login,
  PLACEHOLDER_KEY,
  type Vendor,
} from './vendor.js';

/** Google's Gemini CLI. */
export const gemini: Vendor = {
  api: google,
  package: '@google/gemini-cli',
  baseUrl: 'https://generativelanguage.googleapis.com',
  keyVariable: 'GEMINI_API_KEY',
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

  conclusion(event): Conclusion | undefined {
    if (event.type !== 'result') return undefined;
    const count = (name: string): number => countAt(objectAt(event.stats)[name]) ?? 0;
    const input = Math.max(count('input_tokens') - count('cached'), 0);
    return {
      error: event.status === 'success' ? undefined : String(objectAt(event.error).message ?? event.status),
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

function settings({ login, judging }: Invocation): string {
  return JSON.stringify({
    security: { auth: { selectedType: login ? 'oauth-personal' : 'gemini-api-key' } },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: CLI_RETRIES + 1 },
    privacy: { usageStatisticsEnabled: false },
    tools: { exclude: ['google_web_search'] },
    ...(judging && {
      skills: { enabled: false },
      hooksConfig: { enabled: false },
    }),
  });
}
