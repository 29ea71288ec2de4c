import { basename, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { knownSecrets } from '../agents/secrets.js';
import { type EvidenceFolder, openEvidence } from '../evidence/folder.js';
import { RECORD_SEALED, recordDir, recordsDir, sealRecord } from '../evidence/record.js';
import { ATTESTATION_FILE } from '../evidence/statement.js';
import { readIfPresent } from '../host/files.js';
import type { Runtime } from '../jobs/runtime.js';
import { sha256 } from '../model/digest.js';
import { EnvironmentError } from '../model/errors.js';
import type { Entry } from '../model/events.js';
import type { Authority, Clearance } from '../model/formats.js';
import type { ExaminationKind } from './examination-state.js';

/** A numbered run of sealed records, under `records/<kind>/<name>/`. */
export interface Series {
  kind: 'merge' | ExaminationKind;
  name: string;
}

export interface Sealed<Details> {
  details: Details;
  /** Within the home. */
  path: string;
}

/** A grant that covers the act, with the files that show it. */
export interface Granted {
  authority: Authority;
  signed: string | Uint8Array;
  allowedSigners: string | Uint8Array;
}

export function subjectOf({ kind, name }: Series): string {
  return `${kind}:${name}`;
}

export async function lastRecord<Details>(runtime: Runtime, series: Series): Promise<Sealed<Details> | undefined> {
  const entry = runtime.store.last({ subject: subjectOf(series), type: RECORD_SEALED });
  return entry && readRecord(runtime, entry);
}

/** Read from the attestation that the journal names, so an edited record decides nothing. */
export async function readRecord<Details>(
  { home }: Pick<Runtime, 'home'>,
  entry: Entry<'record_sealed'>,
): Promise<Sealed<Details> | undefined> {
  const file = join(recordsDir(home), entry.data.path, ATTESTATION_FILE);
  const attestation = (await readIfPresent(file))?.toString();
  // A lost record, as after a restore, clears nothing. The work is done again, and `verify` still reports the loss.
  if (attestation === undefined) return undefined;
  if (sha256(attestation) !== entry.data.attestation_sha256) throw changedSinceSealed(file);
  const statement = JSON.parse(Buffer.from(JSON.parse(attestation).payload, 'base64').toString());
  return { details: statement.predicate.details, path: `records/${entry.data.path}` };
}

/** `make` fills the next folder of the series, which is then sealed with what it gives. */
export async function addRecord<Details extends { commit: string }>(
  { home, store, config }: Runtime,
  series: Series,
  make: (folder: EvidenceFolder, number: number) => Promise<Details>,
): Promise<Sealed<Details>> {
  const { kind, name } = series;
  const subject = subjectOf(series);
  const number = Number(basename(store.last({ subject, type: RECORD_SEALED })?.data.path ?? '0')) + 1;
  const folder = openEvidence(recordDir(home, kind, name, number), await knownSecrets(config));
  const details: Details = JSON.parse(folder.redact(JSON.stringify(await make(folder, number))));
  await sealRecord({ home, store, subject, folder, kind, commit: details.commit, predicate: details });
  return { details, path: `records/${kind}/${name}/${number}` };
}

/** The intent to move a branch, and why that is allowed. The same clearance is sealed once, however often it is tried. */
export async function sealClearance(
  landing: Runtime,
  series: Series,
  facts: Omit<Clearance, 'version' | 'authority'>,
  grant: Granted | undefined,
): Promise<Sealed<Clearance>> {
  const clearance: Clearance = JSON.parse(JSON.stringify({ version: 1, ...facts, authority: grant?.authority }));
  const last = await lastRecord<Clearance>(landing, series);
  if (last && isDeepStrictEqual(last.details, clearance)) return last;
  return addRecord(landing, series, async (folder) => {
    // A crash may have left files that were never sealed.
    await folder.clear();
    if (grant) {
      await folder.write('grant', grant.signed, { verbatim: true });
      await folder.write('allowed_signers', grant.allowedSigners, { verbatim: true });
    }
    return clearance;
  });
}

export function describeClearance({ by, authority, reviewed }: Clearance): string {
  const who = by === 'grant' ? `under the grant ${authority?.grant}` : 'by the owner';
  return reviewed ? `${who}.` : `${who}. Nothing was reviewed.`;
}

export function changedSinceSealed(file: string): EnvironmentError {
  return new EnvironmentError(`${file} is gone or has changed since it was sealed.`, { fix: 'Run `relay verify`.' });
}
