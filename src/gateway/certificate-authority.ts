import 'reflect-metadata';
import { KeyObject, randomBytes, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';

const DAY_MS = 24 * 60 * 60 * 1000;
const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const MAX_COMMON_NAME = 64;

/**
 * A certificate authority that lives in memory for one gateway, and that only its sandbox trusts. With it the gateway
 * answers for a private registry and adds the token, while lockfiles keep the registry's real address.
 */
export interface CertificateAuthority {
  /** As PEM. */
  certificate: string;
  /** A server's key and certificate, as PEM. */
  issue(host: string): Promise<{ key: string; cert: string }>;
}

/** Strict clients, such as Python from 3.13, insist on the key identifiers and on the critical constraints. */
export async function createCertificateAuthority(): Promise<CertificateAuthority> {
  const keys = await generateKeys();
  const root = await x509.X509CertificateGenerator.createSelfSigned({
    ...commonFields(),
    name: [{ CN: [`Relay gateway ${randomBytes(6).toString('hex')}`] }],
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  const issue: CertificateAuthority['issue'] = async (host) => {
    const { publicKey, privateKey } = await generateKeys();
    const leaf = await x509.X509CertificateGenerator.create({
      ...commonFields(),
      subject: [{ CN: [host.slice(0, MAX_COMMON_NAME)] }],
      issuer: root.subjectName,
      publicKey,
      signingKey: keys.privateKey,
      extensions: [
        new x509.SubjectAlternativeNameExtension([{ type: isIP(host) ? 'ip' : 'dns', value: host }]),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
        await x509.AuthorityKeyIdentifierExtension.create(keys.publicKey),
      ],
    });
    const key = KeyObject.from(privateKey).export({ type: 'pkcs8', format: 'pem' }).toString();
    return { key, cert: leaf.toString('pem') };
  };
  return { certificate: `${root.toString('pem')}\n`, issue };
}

function generateKeys(): Promise<webcrypto.CryptoKeyPair> {
  return webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
}

function commonFields(): x509.X509CertificateCreateParamsBase {
  const now = Date.now();
  return { signingAlgorithm: ALGORITHM, notBefore: new Date(now - DAY_MS), notAfter: new Date(now + 30 * DAY_MS) };
}
