import { createHash, generateKeyPairSync, type KeyObject, randomBytes, sign, X509Certificate } from 'node:crypto';
import ipaddr from 'ipaddr.js';

const DAY_MS = 24 * 60 * 60 * 1000;
const TAG = { boolean: 1, integer: 2, bits: 3, octets: 4, oid: 6, text: 0x0c, time: 0x17, sequence: 0x30, set: 0x31 };
const OID = {
  ecdsaWithSha256: '2a8648ce3d040302',
  commonName: '550403',
  subjectKeyId: '551d0e',
  keyUsage: '551d0f',
  altName: '551d11',
  basicConstraints: '551d13',
  authorityKeyId: '551d23',
  extendedKeyUsage: '551d25',
  serverAuth: '2b06010505070301',
};
const TRUE = der(TAG.boolean, Buffer.of(0xff));
const CERTIFICATE_SIGNING = der(TAG.bits, Buffer.of(2, 0x04));
const VERSION_3 = der(0xa0, der(TAG.integer, Buffer.of(2)));

/**
 * A certificate authority that lives in memory for one gateway, and that only its sandbox trusts. With it the gateway
 * answers for a private registry and adds the token, while lockfiles keep the registry's real address.
 */
export class CertificateAuthority {
  readonly #keys = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  readonly #name = `Relay gateway ${randomBytes(6).toString('hex')}`;
  readonly #keyId = createHash('sha256').update(this.#name).digest().subarray(0, 20);
  readonly certificate = this.#sign(this.#name, this.#keys.publicKey, [
    extension(OID.basicConstraints, sequence(TRUE), TRUE),
    extension(OID.keyUsage, CERTIFICATE_SIGNING, TRUE),
    extension(OID.subjectKeyId, der(TAG.octets, this.#keyId)),
  ]);

  /** A server's key and certificate, as PEM. */
  issue(host: string): { key: string; cert: string } {
    const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const altName = ipaddr.isValid(host)
      ? der(0x87, Buffer.from(ipaddr.parse(host).toByteArray()))
      : der(0x82, Buffer.from(host));
    const cert = this.#sign(host.slice(0, 64), publicKey, [
      extension(OID.altName, sequence(altName)),
      extension(OID.extendedKeyUsage, sequence(oid(OID.serverAuth))),
      extension(OID.authorityKeyId, sequence(der(0x80, this.#keyId))),
    ]);
    return { key: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(), cert };
  }

  /** The fields of RFC 5280, section 4.1, in order. */
  #sign(subject: string, key: KeyObject, extensions: Buffer[]): string {
    const algorithm = sequence(oid(OID.ecdsaWithSha256));
    const signed = sequence(
      VERSION_3,
      der(TAG.integer, Buffer.of(1), randomBytes(15)),
      algorithm,
      distinguishedName(this.#name),
      sequence(daysFromNow(-1), daysFromNow(30)),
      distinguishedName(subject),
      key.export({ type: 'spki', format: 'der' }),
      der(0xa3, sequence(...extensions)),
    );
    const signature = der(TAG.bits, Buffer.of(0), sign('sha256', signed, this.#keys.privateKey));
    return new X509Certificate(sequence(signed, algorithm, signature)).toString();
  }
}

function der(tag: number, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  const { length } = content;
  const size = length < 0x80 ? [length] : length < 0x100 ? [0x81, length] : [0x82, length >> 8, length & 0xff];
  return Buffer.concat([Buffer.of(tag, ...size), content]);
}

function sequence(...parts: Buffer[]): Buffer {
  return der(TAG.sequence, ...parts);
}

function oid(hex: string): Buffer {
  return der(TAG.oid, Buffer.from(hex, 'hex'));
}

function extension(id: string, value: Buffer, ...critical: Buffer[]): Buffer {
  return sequence(oid(id), ...critical, der(TAG.octets, value));
}

function distinguishedName(name: string): Buffer {
  return sequence(der(TAG.set, sequence(oid(OID.commonName), der(TAG.text, Buffer.from(name)))));
}

function daysFromNow(days: number): Buffer {
  const digits = new Date(Date.now() + days * DAY_MS).toISOString().replace(/\D/g, '');
  return der(TAG.time, Buffer.from(`${digits.slice(2, 14)}Z`));
}
