import { MIN_SECRET_LENGTH } from '../../evidence/redactor.js';
import { findSecrets } from '../../evidence/secret-scanner.js';
import type { AgentConfig } from '../../model/config.js';
import { looksSecret, secretsOf, secretVariables } from '../secrets.js';

/** Stands where a credential was. The scanner knows it for a placeholder. */
const REMOVED = 'xxxxxxxx';

const CREDENTIAL_FILE =
  /^(\.env(\..*)?|.*\.(env|pem|key|p12|pfx)|\.(netrc|npmrc|pypirc|git-credentials)|id_(rsa|ecdsa|ed25519)|credentials|.*(auth|creds|credentials|secrets?|tokens?)\.(json|ya?ml|toml))$/i;
const SETTINGS_FILE = /\.(jsonc?|toml|ya?ml|ini|conf|cfg)$/i;
/** `"apiKey": "…"`, also within a JSON string; `TOKEN = '…'`, `api-key: …`, `--token=…` and `"--token", "…"`, up to the value. */
const NAMED = /(?<![\w.-])(?:([\w.-]{1,80})(?:\\?["'])?[ \t]*[:=][ \t]*|(--[\w-]{1,80})(?:["']\s*,\s*| ))(\\"|["']?)/g;
/** By the quote that opens it. */
const VALUE: Record<string, RegExp> = {
  '"': /(?:[^"\\\n]|\\.)*/y,
  '\\"': /[^"\\\n]*/y,
  "'": /[^'\n]*/y,
  '': /(?:(?:Bearer|Basic|token) )?[^\s"'&,{}[\]\\]*/iy,
};
/** A switch, or the name of a variable: `$KEY`, `Bearer ${KEY}`, `{env:KEY}`. */
const NO_SECRET = /^(|true|false|null|[|>][+-]?|(\w+ )?(\$[A-Z_]*|\$?\{[\w:./~-]*\}))$/;
/** Under these names even a word or a number is a secret. Under `key` or `token` it is a column's name or a count. */
const PASSWORD_NAME = /passw|secret|authorization|(^|_)(pass|pwd)($|_)/i;
const URL_PASSWORD = /(:\/\/[^\s/:@"']*:)[^\s/@"']+@/g;
const LONG_WORD = /[A-Za-z\d_-]{20,}/g;

export function isCredentialFile(name: string): boolean {
  return CREDENTIAL_FILE.test(name);
}

/** The values that Relay knows for secrets: this agent's own, and those in the daemon's variables. */
export function ownersSecrets(agent: AgentConfig): string[] {
  const variables = Object.values(secretVariables(process.env as Record<string, string>));
  return [...secretsOf(agent), ...variables].filter(({ length }) => length >= MIN_SECRET_LENGTH);
}

/** Takes the known secrets out of any file, and out of a file of settings also each value whose name marks it as one. */
export function withoutCredentials(path: string, content: Buffer, secrets: string[]): Buffer {
  // Latin-1 keeps every byte as it is, whatever the file's encoding.
  let text = content.toString('latin1');
  for (const secret of secrets) text = text.replaceAll(secret, REMOVED);
  if (SETTINGS_FILE.test(path)) text = withoutNamedValues(text).replace(URL_PASSWORD, `$1${REMOVED}@`);
  // The agent's own settings lie at the top. Deeper down, such a word is more likely a skill's data.
  if (SETTINGS_FILE.test(path) && !path.includes('/'))
    text = text.replace(LONG_WORD, (word) => (looksRandom(word) ? REMOVED : word));
  return Buffer.from(text, 'latin1');
}

/** Whether the scanner that guards candidates finds a key, a token or a password. */
export async function holdsCredential(text: string): Promise<boolean> {
  return (await findSecrets('', text)).length > 0;
}

function withoutNamedValues(text: string): string {
  let [result, copied] = ['', 0];
  for (const { 0: whole, 1: key, 2: flag, 3: quote = '', index } of text.matchAll(NAMED)) {
    const name = String(key ?? flag)
      .replace(/([a-z])([A-Z])/g, '$1_$2')
      .replace(/[.-]/g, '_');
    const isPassword = PASSWORD_NAME.test(name);
    const start = index + whole.length;
    if (start < copied || !(isPassword || looksSecret(name) || /cookie|apikey|(^|_)PAT$/i.test(name))) continue;
    const pattern = VALUE[quote] as RegExp;
    pattern.lastIndex = start;
    const value = pattern.exec(text)?.[0] ?? '';
    const isNumber = /^[\d._e+-]{1,19}$/.test(value);
    if (NO_SECRET.test(value) || (!isPassword && (isNumber || /^\D{1,19}$/.test(value)))) continue;
    // A bare word in place of a number would not be JSON.
    result += text.slice(copied, start) + (isNumber && !quote ? '0' : REMOVED);
    copied = start + value.length;
  }
  return result + text.slice(copied);
}

/** A key changes between letters and digits far more often than the name of a package, a model or a host does. */
function looksRandom(word: string): boolean {
  return (word.match(/\d[A-Za-z]|[a-z][A-Z]{2}/g) ?? []).length >= 3;
}
