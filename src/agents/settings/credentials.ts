import { MIN_SECRET_LENGTH } from '../../evidence/redactor.js';
import { findSecrets } from '../../evidence/secret-scanner.js';
import type { AgentConfig } from '../../model/config.js';
import { looksSecret, secretsOf, secretVariables } from '../secrets.js';

/** Stands where a credential was. The scanner knows it for a placeholder. */
const REMOVED = 'xxxxxxxx';

const CREDENTIAL_FILE =
  /^(\.env(\..*)?|.*\.(env|pem|key|p12|pfx)|\.(netrc|npmrc|pypirc|git-credentials)|id_(rsa|ecdsa|ed25519)|credentials|.*(auth|creds|credentials|secrets?|tokens?)\.(json|ya?ml|toml))$/i;
const SETTINGS_FILE = /\.(jsonc?|toml|ya?ml|ini|conf|cfg)$/i;
/** `"apiKey": "…"`, `TOKEN = '…'`, `api-key: …`, `--token=…`, `?key=…` and `"--token", "…"`, up to the value. */
const NAMED = /(?<![\w.-])(?:([\w.-]{1,80})["']?[ \t]*[:=][ \t]*|(--[\w-]{1,80})(?:["']\s*,\s*| ))(["']?)/g;
const VALUE = { '"': /(?:[^"\\\n]|\\.)*/y, "'": /[^'\n]*/y, '': /(?:(?:Bearer|Basic|token) )?[^\s"'&,{}[\]\\]*/iy };
/** A number, a switch, or the name of a variable: `$KEY`, `Bearer ${KEY}`, `{env:KEY}`. */
const NO_SECRET = /^([\d._e+-]{0,12}|true|false|null|[|>][+-]?|(\w+ )?(\$\w*|\$?\{[^}]*\}))$/;
const URL_PASSWORD = /(:\/\/[^\s/:@"']*:)[^\s/@"']+@/g;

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
  return Buffer.from(text, 'latin1');
}

/** Whether the scanner that guards candidates finds a key, a token or a password. */
export async function holdsCredential(text: string): Promise<boolean> {
  return (await findSecrets('', text)).length > 0;
}

function withoutNamedValues(text: string): string {
  let [result, copied] = ['', 0];
  for (const { 0: whole, 1: key, 2: flag, 3: quote, index } of text.matchAll(NAMED)) {
    const name = String(key ?? flag)
      .replace(/([a-z])([A-Z])/g, '$1_$2')
      .replace(/[.-]/g, '_');
    const start = index + whole.length;
    if (start < copied || !(looksSecret(name) || /authorization|cookie|apikey|(^|_)PAT$/i.test(name))) continue;
    const pattern = VALUE[quote as keyof typeof VALUE];
    pattern.lastIndex = start;
    const value = pattern.exec(text)?.[0] ?? '';
    // A key of a table, or a token of a grammar, is a word.
    const isWord = /^\D{0,19}$/.test(value) && !/passw|secret|authorization/i.test(name);
    if (isWord || NO_SECRET.test(value)) continue;
    result += text.slice(copied, start) + REMOVED;
    copied = start + value.length;
  }
  return result + text.slice(copied);
}
