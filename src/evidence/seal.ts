import type { Home } from '../config/home.js';
import { sha256 } from '../model/digest.js';
import type { Launch, Result, Statement } from '../model/formats.js';
import { checkFormat, orThrow } from '../model/validate.js';
import { ensureCheckpoint } from './checkpoint.js';
import type { EvidenceFolder } from './folder.js';
import { signingKey } from './keys.js';
import { ATTESTATION_FILE, attest, RESULT_FILE } from './statement.js';

export interface Sealing {
  home: Home;
  folder: EvidenceFolder;
  launch: Launch;
  result: Omit<Result, 'files'>;
}

/** Writes result.json, which names every other file by its hash, and signs it. Harmless to repeat. */
export async function sealAttempt(sealing: Sealing): Promise<{ result_sha256: string; attestation_sha256: string }> {
  const { home, folder, launch } = sealing;
  const { [RESULT_FILE]: _result, [ATTESTATION_FILE]: _attestation, ...files } = await folder.hashes();
  const redacted: Sealing['result'] = JSON.parse(folder.redact(JSON.stringify(sealing.result)));
  const result = orThrow(checkFormat('result', { ...redacted, files }), RESULT_FILE);
  const text = `${JSON.stringify(result, null, 2)}\n`;
  const result_sha256 = sha256(text);
  const attestation = attest('attempt', attemptSubjects(result, result_sha256), { launch, result }, signingKey(home));
  await folder.write(RESULT_FILE, text, { verbatim: true });
  await folder.write(ATTESTATION_FILE, attestation, { verbatim: true });
  await Promise.all([folder.sync(), ensureCheckpoint(home)]);
  return { result_sha256, attestation_sha256: sha256(attestation) };
}

export function attemptSubjects({ candidate }: Result, resultSha256: string): Statement['subject'] {
  return [
    ...(candidate ? [{ name: 'candidate', digest: { gitCommit: candidate } }] : []),
    { name: RESULT_FILE, digest: { sha256: resultSha256 } },
  ];
}
