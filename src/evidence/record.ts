import { join, relative } from 'node:path';
import type { Home, HomePaths } from '../config/home.js';
import { sha256 } from '../model/digest.js';
import type { SealedRecord, Statement } from '../model/formats.js';
import type { Store } from '../store/store.js';
import { ensureCheckpoint, writeCheckpoint } from './checkpoint.js';
import type { EvidenceFolder } from './folder.js';
import { signingKey } from './keys.js';
import { ATTESTATION_FILE, attest } from './statement.js';

export const RECORD_SEALED = 'record_sealed';
export const RECORD_FILE = 'record.json';

export interface RecordSealing {
  home: Home;
  store: Store;
  /** The journal's subject for the entry. */
  subject: string;
  /** Opened on a `recordDir`. Nothing may be written to it afterwards, unless it is sealed again. */
  folder: EvidenceFolder;
  kind: string;
  commit?: string;
  predicate: object;
}

export function recordsDir({ dir }: Pick<HomePaths, 'dir'>): string {
  return join(dir, 'records');
}

/** Where the evidence goes for what is not an attempt: a promotion, a plan, a thread's round, a receipt. */
export function recordDir(home: Pick<HomePaths, 'dir'>, kind: string, name: string, number: number): string {
  return join(recordsDir(home), kind, name, String(number));
}

/** Writes record.json, with `predicate` as its `details`, then signs and journals it. Gives the attestation's hash. */
export async function sealRecord(sealing: RecordSealing): Promise<{ sha256: string }> {
  const { home, store, subject, folder, kind, commit } = sealing;
  const { [RECORD_FILE]: _record, [ATTESTATION_FILE]: _attestation, ...files } = await folder.hashes();
  const path = relative(recordsDir(home), folder.dir);
  const details = JSON.parse(folder.redact(JSON.stringify(sealing.predicate)));
  const sealed_at = new Date().toISOString();
  const record: SealedRecord = { version: 1, home: home.id, kind, path, sealed_at, commit, details, files };
  const text = `${JSON.stringify(record, null, 2)}\n`;
  const attestation = attest('record', recordSubjects(record, sha256(text)), record, signingKey(home));
  await folder.write(RECORD_FILE, text, { verbatim: true });
  await folder.write(ATTESTATION_FILE, attestation, { verbatim: true });
  await Promise.all([folder.sync(), ensureCheckpoint(home)]);
  store.append(subject, RECORD_SEALED, { kind, path, commit, attestation_sha256: sha256(attestation) });
  await writeCheckpoint(home, store);
  return { sha256: sha256(attestation) };
}

export function recordSubjects({ commit }: SealedRecord, recordSha256: string): Statement['subject'] {
  return [
    ...(commit ? [{ name: 'commit', digest: { gitCommit: commit } }] : []),
    { name: RECORD_FILE, digest: { sha256: recordSha256 } },
  ];
}
