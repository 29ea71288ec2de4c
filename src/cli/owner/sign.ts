import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { readSigners, signerLines } from '../../admission/signers.js';
import { type Kind, namespaceOf, type Opened, openStatement } from '../../admission/statement.js';
import type { Home } from '../../config/home.js';
import { hostPath } from '../../config/sections.js';
import { flagPlace } from '../../config/typed/read.js';
import { readDuration } from '../../config/typed/values.js';
import { installAdvice } from '../../host/install-advice.js';
import { EnvironmentError, InputError, Refusal } from '../../model/errors.js';
import type { Formats } from '../../model/formats.js';
import { oneLine } from '../../model/text.js';
import { ownersKeys } from './keys.js';

export interface SigningOptions {
  key?: string;
  expires: string;
}

type Claims<K extends Kind> = Omit<Formats[K], 'version' | 'kind' | 'home' | 'issued_at' | 'expires_at'>;

const MAX_LIFETIME_MS = 100 * 365.25 * 24 * 3600 * 1000;

export function lifetimeOf({ expires }: SigningOptions): number {
  const lifetime = readDuration(expires, flagPlace('--expires'));
  if (lifetime > MAX_LIFETIME_MS) throw new InputError('--expires may be 100y at most.');
  return lifetime;
}

/** The only code that uses the owner's key. The result has been checked as a gate would check it. */
export async function signStatement<K extends Kind>(
  home: Home,
  kind: K,
  claims: Claims<K>,
  options: SigningOptions,
): Promise<Opened<K> & { signed: Buffer }> {
  const at = new Date();
  const times = { issued_at: at.toISOString(), expires_at: new Date(at.getTime() + lifetimeOf(options)).toISOString() };
  const message = `${JSON.stringify({ version: 1, kind, home: home.id, ...claims, ...times }, null, 2)}\n`;
  const allowedSigners = await readSigners(home);
  const dir = await mkdtemp(join(tmpdir(), 'relay-sign-'));
  try {
    const key = options.key ? namedKey(options.key) : await listedKey(allowedSigners, dir);
    const signed = Buffer.from(message + (await sshSign(message, namespaceOf(kind), key, dir)));
    const opened = await openStatement(kind, signed, { allowedSigners, homeId: home.id, at });
    if ('statement' in opened) return { ...opened, signed };
    throw new Refusal(`The ${kind} was not written, because it ${opened.problem}.`, {
      fix: 'Sign with a listed key, or list this one: relay init --signer KEY.pub',
    });
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

function namedKey(typed: string): string {
  const path = hostPath(typed, process.cwd());
  if (existsSync(path)) return path;
  throw new InputError(`There is no key at ${path}.`, {
    fix: 'Give --key a private key, or the .pub of one in ssh-agent.',
  });
}

async function listedKey(allowedSigners: Uint8Array, dir: string): Promise<string> {
  const lines = signerLines(allowedSigners);
  const found = (await ownersKeys()).find(({ key }) => lines.some((line) => line.key === key));
  if (!found) {
    const flaw = lines.find(({ problem }) => problem)?.problem;
    throw new InputError(flaw ?? 'No key in ~/.ssh or ssh-agent is listed in allowed_signers.', {
      fix: 'Name a listed key with --key, or list one: relay init --signer ~/.ssh/id_ed25519.pub',
    });
  }
  if (found.file) return found.file;
  await writeFile(join(dir, 'key.pub'), `${found.key}\n`);
  return join(dir, 'key.pub');
}

async function sshSign(message: string, namespace: string, key: string, dir: string): Promise<string> {
  const file = join(dir, 'statement');
  await writeFile(file, message);
  // On a terminal, ssh-keygen asks for a passphrase or a touch itself.
  const talks = process.stderr.isTTY;
  const result = await execa('ssh-keygen', ['-Y', 'sign', ...(talks ? [] : ['-q']), '-n', namespace, '-f', key, file], {
    stdin: process.stdin.isTTY ? 'inherit' : 'ignore',
    stderr: talks ? 'inherit' : 'pipe',
    reject: false,
  });
  if (result.code === 'ENOENT') {
    throw new EnvironmentError('ssh-keygen is not installed.', { fix: installAdvice(['ssh-keygen']) });
  }
  if (!result.failed) return readFile(`${file}.sig`, 'utf8');
  const said = oneLine(String(result.stderr ?? '').replaceAll('@@', ''), 400);
  throw new InputError(`ssh-keygen could not sign with ${key}${said ? `: ${said}` : '.'}`, {
    fix: 'A key with a passphrase needs a terminal, or `ssh-add` first.',
  });
}
