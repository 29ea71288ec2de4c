import { existsSync } from 'node:fs';
import { readSmallFile } from '../../admission/inbox.js';
import { readSigners, signerLines } from '../../admission/signers.js';
import type { HomePaths } from '../../config/home.js';
import { hostPath } from '../../config/sections.js';
import { readIfPresent, writeDurably } from '../../host/files.js';
import { InputError } from '../../model/errors.js';
import { ownersKeys, type PublicKey, parsePublicKey } from '../owner/keys.js';

const HEADER = '# Keys that may approve, grant and waive. One a line: NAME KEY-TYPE KEY (see ssh-keygen(1)).\n';

/** Given a private key's path, takes the public key beside it. */
export async function readPublicKey(typed: string): Promise<PublicKey> {
  const path = hostPath(typed, process.cwd());
  const bytes = await readSmallFile(existsSync(`${path}.pub`) ? `${path}.pub` : path);
  const key = bytes && parsePublicKey(new TextDecoder().decode(bytes));
  if (key) return key;
  throw new InputError(bytes ? `${path} is not one OpenSSH public key.` : `There is no file ${path}.`, {
    fix: 'Give --signer a .pub file. `ssh-keygen -t ed25519` makes one.',
  });
}

/** Adds the named key or, to an empty list, the owner's first. Gives the number of keys listed. */
export async function listSigner(paths: HomePaths, named: PublicKey | undefined): Promise<number> {
  const listed = signerLines(await readSigners(paths)).flatMap(({ key }) => key ?? []);
  const chosen = named ?? (listed.length === 0 ? (await ownersKeys())[0] : undefined);
  const before = await readIfPresent(paths.allowedSigners);
  if (!chosen || listed.includes(chosen.key)) {
    if (!before) await writeDurably(paths.allowedSigners, HEADER);
    return listed.length;
  }
  const name = /^\w[\w.+@-]*$/.test(chosen.comment) ? chosen.comment : 'owner';
  const gap = before?.length && before.at(-1) !== 0x0a ? '\n' : '';
  await writeDurably(
    paths.allowedSigners,
    Buffer.concat([before ?? Buffer.from(HEADER), Buffer.from(`${gap}${name} ${chosen.key}\n`)]),
  );
  return listed.length + 1;
}
