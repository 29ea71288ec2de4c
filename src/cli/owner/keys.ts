import { readdir, readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';

export interface PublicKey {
  /** `type base64`. */
  key: string;
  comment: string;
  /** Absent for a key that only ssh-agent holds. */
  file?: string;
}

export function parsePublicKey(line: string): PublicKey | undefined {
  const [, type, data, comment = ''] =
    /^((?:sk-)?(?:ssh|ecdsa)-[\w@.-]+)\s+(AAAA[\w+/=]+)(?:[ \t]+(.*))?$/.exec(line.trim()) ?? [];
  return type ? { key: `${type} ${data}`, comment } : undefined;
}

/** The public keys in ~/.ssh, hardware and Ed25519 ones first, then those in ssh-agent. */
export async function ownersKeys(): Promise<PublicKey[]> {
  const folder = join(homedir(), '.ssh');
  const rank = (name: string): number => ['_sk.pub', 'id_ed25519.pub', ''].findIndex((end) => name.endsWith(end));
  const names = (await readdir(folder).catch(() => [])).filter((name) => /(?<!-cert)\.pub$/.test(name));
  const keys: PublicKey[] = [];
  for (const name of names.sort((a, b) => rank(a) - rank(b))) {
    const file = join(folder, name);
    const parsed = parsePublicKey(await readFile(file, 'utf8').catch(() => ''));
    if (parsed) keys.push({ ...parsed, file });
  }
  const held = process.env.SSH_AUTH_SOCK ? (await execa('ssh-add', ['-L'], { reject: false })).stdout : '';
  return [...keys, ...(held ?? '').split('\n').flatMap((line) => parsePublicKey(line) ?? [])];
}
