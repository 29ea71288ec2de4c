import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import type { HomePaths } from '../config/home.js';
import { writeDurably } from '../host/files.js';
import { sha256 } from '../model/digest.js';
import { EnvironmentError, InputError, messageOf } from '../model/errors.js';

/** Makes the home's Ed25519 key. One that exists is kept, since it has signed the evidence so far. */
export async function createEvidenceKey(paths: HomePaths): Promise<void> {
  if (!existsSync(paths.evidenceKey)) {
    const { privateKey } = generateKeyPairSync('ed25519');
    await writeDurably(paths.evidenceKey, privateKey.export({ type: 'pkcs8', format: 'pem' }), 0o600);
  }
  await writeDurably(paths.evidencePub, publicPem(signingKey(paths)));
}

export function signingKey({ evidenceKey }: Pick<HomePaths, 'evidenceKey'>): KeyObject {
  try {
    return createPrivateKey(readFileSync(evidenceKey));
  } catch (error) {
    throw new EnvironmentError(`The evidence key ${evidenceKey} cannot be read: ${messageOf(error)}.`, {
      fix: 'Restore it from a backup, or run `relay init` with a new home.',
    });
  }
}

export function readPublicKey(path: string): KeyObject {
  let pem: string;
  try {
    pem = readFileSync(path, 'utf8');
  } catch (error) {
    throw new InputError(`The public key cannot be read: ${messageOf(error)}.`, { fix: KEY_FIX });
  }
  return parsePublicKey(pem, path);
}

const KEY_FIX = 'Use the evidence.pub of the home that made the evidence.';

export function parsePublicKey(pem: string, what: string): KeyObject {
  try {
    const key = createPublicKey(pem.trim());
    if (key.asymmetricKeyType === 'ed25519') return key;
  } catch {
    // OpenSSL's own message names no cause that a person could act on.
  }
  throw new InputError(`${what} is not an Ed25519 public key in PEM form.`, { fix: KEY_FIX });
}

export function publicPem(key: KeyObject): string {
  return String(publicHalf(key).export({ type: 'spki', format: 'pem' }));
}

const keyIds = new WeakMap<KeyObject, string>();

/** The SHA-256 of the public key's DER form. */
export function keyId(key: KeyObject): string {
  const id = keyIds.get(key) ?? sha256(publicHalf(key).export({ type: 'spki', format: 'der' }));
  keyIds.set(key, id);
  return id;
}

function publicHalf(key: KeyObject): KeyObject {
  return key.type === 'public' ? key : createPublicKey(key);
}
