import type { HomePaths } from '../config/home.js';
import { readIfPresent } from '../host/files.js';

const KEY_TYPE = /^(sk-)?(ssh|ecdsa)-[\w@.-]+$/;

/** allowed_signers in the form that OpenSSH reads, which takes a byte-order mark or a CR as part of a field. */
export async function readSigners(home: Pick<HomePaths, 'allowedSigners'>): Promise<Buffer> {
  const text = new TextDecoder().decode(await readIfPresent(home.allowedSigners));
  return Buffer.from(text.replace(/\r\n?/g, '\n'));
}

export interface SignerLine {
  line: number;
  /** `type base64`, where the line is sound. */
  key?: string;
  problem?: string;
}

/** For advice and for finding the owner's key. Only ssh-keygen decides who may sign. */
export function signerLines(allowedSigners: Uint8Array): SignerLine[] {
  return Buffer.from(allowedSigners)
    .toString()
    .split('\n')
    .map((text, index) => ({ line: index + 1, fields: text.trim().split(/[ \t]+/) }))
    .filter(({ fields: [first] }) => first && !first.startsWith('#'))
    .map(({ line, fields }) => {
      const at = fields.findIndex((field, index) => KEY_TYPE.test(field) && fields[index + 1]?.startsWith('AAAA'));
      if (at > 0) return { line, key: `${fields[at]} ${fields[at + 1]}` };
      const cause = at === 0 ? 'has no name before its key' : 'holds no public key, or is not UTF-8 text';
      return { line, problem: `allowed_signers:${line} ${cause}. A line reads: owner@example.com ssh-ed25519 AAAA…` };
    });
}
