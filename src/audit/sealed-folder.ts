import type { KeyObject } from 'node:crypto';
import { lstatSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { hashFile, listFolder } from '../evidence/hashes.js';
import { ATTESTATION_FILE, openAttestation, type PredicateKind } from '../evidence/statement.js';
import { sha256 } from '../model/digest.js';
import { Refusal } from '../model/errors.js';
import type { FileHashes, Statement } from '../model/formats.js';
import type { Complain } from './report.js';

/** The most that is held in memory of one file. Logs and bundles are only ever streamed. */
export const MAX_READ_BYTES = 256 * 2 ** 20;

export type ReadEvidence = (path: string) => Promise<Buffer>;

/** A folder's signed statement. `sha256` is what the journal says that the attestation hashes to. */
export function readStatement(
  dir: string,
  expected: { kind: PredicateKind; key: KeyObject; sha256?: string },
  complain: Complain,
): Statement | undefined {
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory())
    return void complain('missing', 'Its folder is missing.');
  const file = join(dir, ATTESTATION_FILE);
  if (!lstatSync(file, { throwIfNoEntry: false })?.isFile()) {
    return void complain('missing', `${ATTESTATION_FILE} is missing.`);
  }
  const bytes = readBounded(dir, ATTESTATION_FILE);
  if (expected.sha256 !== undefined && sha256(bytes) !== expected.sha256) {
    complain('changed', `${ATTESTATION_FILE} is not the one that the journal names.`);
  }
  const opened = openAttestation(bytes.toString(), expected.kind, expected.key);
  return opened.ok ? opened.value : void complain('signature', `${ATTESTATION_FILE} ${opened.problems[0]}.`);
}

/** Whether the folder holds exactly these files beside its attestation. */
export function holdsExactly(dir: string, signed: FileHashes, complain: Complain): boolean {
  const expected = new Map(Object.entries(signed));
  const { files, irregular } = listFolder(dir);
  let intact = true;
  const fault: Complain = (kind, message) => {
    intact = false;
    complain(kind, message);
  };
  for (const path of irregular) {
    fault(expected.delete(path) ? 'changed' : 'added', `${path} is not a regular file.`);
  }
  for (const path of files.filter((name) => name !== ATTESTATION_FILE)) {
    if (!expected.has(path)) fault('added', `${path} was added after the signing.`);
    else if (hashFile(join(dir, path)) !== expected.get(path)) fault('changed', `${path} has changed.`);
    expected.delete(path);
  }
  for (const path of expected.keys()) fault('missing', `${path} is missing.`);
  return intact;
}

/** Reads only what the record names by hash, so that a path in a record leads nowhere else. */
export function readerOf(dir: string, signed: FileHashes): ReadEvidence {
  return async (path) => {
    if (!Object.hasOwn(signed, path)) throw new Refusal(`The record refers to ${path}, which is not among its files.`);
    return readBounded(dir, path);
  };
}

export function readBounded(dir: string, path: string): Buffer {
  const file = join(dir, path);
  if (statSync(file).size > MAX_READ_BYTES) throw new Refusal(`${path} is larger than the limit of 256 MB.`);
  return readFileSync(file);
}
