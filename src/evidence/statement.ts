import type { KeyObject } from 'node:crypto';
import type { Envelope, Statement } from '../model/formats.js';
import { type Checked, parseFormat } from '../model/validate.js';
import { makeEnvelope, openEnvelope } from './dsse.js';
import { keyId } from './keys.js';

export const ATTESTATION_FILE = 'attestation.json';
export const RESULT_FILE = 'result.json';

const PAYLOAD_TYPE = 'application/vnd.in-toto+json';

export const PREDICATE_TYPES = {
  attempt: 'urn:relay:attempt:v1',
  record: 'urn:relay:record:v1',
  export: 'urn:relay:export:v1',
} as const;

export type PredicateKind = keyof typeof PREDICATE_TYPES;

/** An in-toto Statement in a DSSE envelope, as the text of a file. */
export function attest(kind: PredicateKind, subject: Statement['subject'], predicate: object, key: KeyObject): string {
  const statement = {
    _type: 'https://in-toto.io/Statement/v1',
    subject,
    predicateType: PREDICATE_TYPES[kind],
    predicate,
  };
  return envelopeText(makeEnvelope(PAYLOAD_TYPE, Buffer.from(JSON.stringify(statement)), key));
}

/** A signature covers neither `keyid`, nor white space, nor the spare bits of base64. This does. */
export function isAsWritten(text: string, key: KeyObject): boolean {
  const { payloadType, payload, signatures }: Envelope = JSON.parse(text);
  const exact = (base64: string): string => Buffer.from(base64, 'base64').toString('base64');
  const signed = signatures.map(({ sig }) => ({ keyid: keyId(key), sig: exact(sig) }));
  return text === envelopeText({ payloadType, payload: exact(payload), signatures: signed });
}

function envelopeText(envelope: Envelope): string {
  return `${JSON.stringify(envelope)}\n`;
}

/** The statement in an attestation, if `key` signed it as one of that kind. A problem continues the file's name. */
export function openAttestation(text: string, kind: PredicateKind, key: KeyObject): Checked<Statement> {
  const no = (problem: string): Checked<Statement> => ({ ok: false, problems: [problem] });
  const envelope = parseFormat('envelope', text);
  if (!envelope.ok) return no(`is not a DSSE envelope: ${envelope.problems[0]}`);
  const payload = openEnvelope(envelope.value, key);
  if (!payload) {
    const claimed = envelope.value.signatures[0]?.keyid ?? '';
    return claimed === keyId(key)
      ? no('has a signature that does not match its content')
      : no(`is not signed by the key ${keyId(key).slice(0, 16)}; it names the key ${claimed.slice(0, 16)}`);
  }
  if (envelope.value.payloadType !== PAYLOAD_TYPE) return no('does not hold an in-toto statement');
  const statement = parseFormat('statement', payload.toString());
  if (!statement.ok) return no(`does not hold an in-toto statement: ${statement.problems[0]}`);
  const { predicateType } = statement.value;
  return predicateType === PREDICATE_TYPES[kind]
    ? statement
    : no(`is of the type ${predicateType}, not ${PREDICATE_TYPES[kind]}`);
}
