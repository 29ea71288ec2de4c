import { createPublicKey } from 'node:crypto';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crypto, dsse } from '@sigstore/core';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { preAuthEncoding } from '../../../src/evidence/dsse.js';
import { codeBlocks } from '../../support/manual.js';
import { tempDir } from '../../support/temp.js';

export function envelopes(made): void {
  const path = (name: string) => join(made().home, name);

  test("the encoding agrees with the DSSE specification's example", () => {
    const encoded = preAuthEncoding('http://example.com/HelloWorld', Buffer.from('hello world'));
    expect(encoded.toString()).toBe('DSSEv1 29 http://example.com/HelloWorld 11 hello world');
  });

  test('@sigstore/core verifies the statement of a failed attempt', () => {
    const { payloadType, payload, signatures } = JSON.parse(
      readFileSync(path('evidence/cheat/1/attestation.json'), 'utf8'),
    );
    const key = createPublicKey(readFileSync(path('evidence.pub')));
    const holds = (bytes) =>
      crypto.verify(dsse.preAuthEncoding(payloadType, bytes), key, Buffer.from(signatures[0].sig, 'base64'));
    const statement = Buffer.from(payload, 'base64');
    expect([holds(statement), holds(statement.subarray(1))]).toEqual([true, false]);
    const { _type, subject, predicate } = JSON.parse(String(statement));
    expect([_type, predicate.result.outcome]).toEqual(['https://in-toto.io/Statement/v1', 'tests_failed']);
    expect(subject[0].digest).toEqual({ gitCommit: predicate.result.candidate });
  });

  test("the manual's openssl recipe accepts an envelope, and refuses a changed one", async () => {
    const cwd = tempDir();
    const recipe = codeBlocks('docs/formats.md').find((block) => block.includes('openssl pkeyutl'));
    const envelope = readFileSync(path('evidence/cheat/2/attestation.json'), 'utf8');
    copyFileSync(path('evidence.pub'), join(cwd, 'evidence.pub'));
    const statusWith = async (text: string) => {
      writeFileSync(join(cwd, 'attestation.json'), text);
      return (await execa('sh', ['-ec', recipe], { cwd, reject: false })).exitCode;
    };
    expect([
      await statusWith(envelope),
      await statusWith(envelope.replace('"payload":"eyJ', '"payload":"eyK')),
    ]).toEqual([0, 1]);
  });
}
