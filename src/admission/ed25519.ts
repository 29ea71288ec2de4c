import { createHash, createPublicKey, verify } from 'node:crypto';

const MAGIC = Buffer.from('SSHSIG');
const TYPE = 'ssh-ed25519';

/**
 * The public key that made this signature, if it is a sound Ed25519 one in the exact form that ssh-keygen writes
 * (PROTOCOL.sshsig). Anything else is left to ssh-keygen to judge.
 */
export function soundEd25519Key(message: string, signature: string, namespace: string): string | undefined {
  const body = /^-----BEGIN SSH SIGNATURE-----\n([A-Za-z0-9+/=\n]+)\n-----END SSH SIGNATURE-----\n$/.exec(
    signature,
  )?.[1];
  const blob = Buffer.from(body ?? '', 'base64');
  if (blob.toString('base64') !== body?.replaceAll('\n', '')) return undefined;

  const head = Buffer.concat([MAGIC, uint32(1)]);
  const keyAt = head.length + 4 + fields(TYPE).length + 4;
  const [key, proof] = [blob.subarray(keyAt, keyAt + 32), blob.subarray(-64)];
  const expected = Buffer.concat([head, fields(fields(TYPE, key), namespace, '', 'sha512', fields(TYPE, proof))]);
  if (!blob.equals(expected)) return undefined;

  const signed = Buffer.concat([MAGIC, fields(namespace, '', 'sha512', createHash('sha512').update(message).digest())]);
  const x = key.toString('base64url');
  const publicKey = createPublicKey({ key: { kty: 'OKP', crv: 'Ed25519', x }, format: 'jwk' });
  return verify(null, signed, publicKey, proof) ? x : undefined;
}

/** SSH's wire form: each value after its length. */
function fields(...values: (string | Buffer)[]): Buffer {
  return Buffer.concat(values.flatMap((value) => [uint32(Buffer.byteLength(value)), Buffer.from(value)]));
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
