import { type KeyObject, sign, verify } from 'node:crypto';
import type { Envelope } from '../model/formats.js';
import { keyId } from './keys.js';

/** DSSE's pre-authentication encoding: the bytes that are signed. */
export function preAuthEncoding(payloadType: string, payload: Uint8Array): Buffer {
  const header = `DSSEv1 ${Buffer.byteLength(payloadType)} ${payloadType} ${payload.length} `;
  return Buffer.concat([Buffer.from(header), payload]);
}

export function signPayload(payloadType: string, payload: Uint8Array, key: KeyObject): Buffer {
  return sign(null, preAuthEncoding(payloadType, payload), key);
}

export function isSignedBy(payloadType: string, payload: Uint8Array, signature: Uint8Array, key: KeyObject): boolean {
  return verify(null, preAuthEncoding(payloadType, payload), key, signature);
}

export function makeEnvelope(payloadType: string, payload: Buffer, key: KeyObject): Envelope {
  const sig = signPayload(payloadType, payload, key).toString('base64');
  return { payloadType, payload: payload.toString('base64'), signatures: [{ keyid: keyId(key), sig }] };
}

/** The payload, if `key` signed it. `keyid` is only a hint, and plays no part. */
export function openEnvelope({ payloadType, payload, signatures }: Envelope, key: KeyObject): Buffer | undefined {
  const bytes = Buffer.from(payload, 'base64');
  const signed = signatures.some(({ sig }) => isSignedBy(payloadType, bytes, Buffer.from(sig, 'base64'), key));
  return signed ? bytes : undefined;
}
