import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import { readText, type Settings } from './settings/settings.js';

const SYSTEM_BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt'];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

let last: { bundle: string; context: SecureContext } | undefined;

/** Every authority that the owner's tools trust. Certificates alone: such a file may also hold a private key. */
export function caBundle({ caFiles, caTexts }: Settings): string {
  const texts = [...[...new Set([...SYSTEM_BUNDLES, ...caFiles])].map(readText), ...caTexts];
  const system = texts.slice(0, SYSTEM_BUNDLES.length).some(Boolean) ? [] : rootCertificates;
  return `${[...new Set([...system, ...texts.flatMap((text) => text.match(CERTIFICATE) ?? [])])].join('\n')}\n`;
}

/** Parsing a bundle takes tens of milliseconds, so the last one is kept. */
export function trusting(bundle: string): SecureContext {
  if (last?.bundle !== bundle) last = { bundle, context: createSecureContext({ ca: bundle }) };
  return last.context;
}
