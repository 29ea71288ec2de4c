import type { KeyObject } from 'node:crypto';
import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../config/home.js';
import { recordsDir } from '../evidence/record.js';
import { ATTESTATION_FILE, openAttestation, RESULT_FILE } from '../evidence/statement.js';
import { parseFormat } from '../model/validate.js';
import type { JournalScan } from './journal-scan.js';
import type { Report } from './report.js';
import { nameOf } from './sealed-attempt.js';
import { readBounded } from './sealed-folder.js';

interface Found {
  path: string;
  /** A folder, at the depth where Relay makes them. */
  inPlace: boolean;
  /** It holds an attestation or a result. */
  ended: boolean;
}

export interface Survey {
  attempts: Found[];
  records: Found[];
}

/** Taken before the journal is read, so that a daemon at work adds nothing that seems out of place. */
export function surveyFolders(home: Home): Survey {
  return { attempts: leavesOf(home.evidence, 2), records: leavesOf(recordsDir(home), 3) };
}

/** Files are written just before the journal hears of them, so a crash or a daemon at work leaves that much and no more. */
export function reportStrays(home: Home, survey: Survey, scan: JournalScan, key: KeyObject, report: Report): void {
  for (const { path, inPlace, ended } of survey.attempts.filter(({ path }) => !scan.attempts.has(path))) {
    const [spec = '', number = ''] = path.split('/');
    const isNext = number === '1' || scan.attempts.has(nameOf({ spec, attempt: Number(number) - 1 }));
    if (inPlace && isNext && !ended)
      report.notes.push(`evidence/${path} is of a launch that the journal has not seen.`);
    else report.about(path)('added', `evidence/${path} is not in the journal.`);
  }
  for (const { path, inPlace } of survey.records.filter(({ path }) => !scan.records.has(path))) {
    if (inPlace && !posesAsSealed(join(recordsDir(home), path), path, key)) {
      report.notes.push(`records/${path} is unfinished: the journal does not vouch for it.`);
    } else report.about(`records/${path}`)('added', `records/${path} is not in the journal.`);
  }
}

/** A crash leaves no attestation, part of one, or the folder's own. Any other was put there. */
function posesAsSealed(dir: string, path: string, key: KeyObject): boolean {
  if (!lstatSync(join(dir, ATTESTATION_FILE), { throwIfNoEntry: false })?.isFile()) return false;
  const text = String(readBounded(dir, ATTESTATION_FILE));
  if (!parseFormat('envelope', text).ok) return false;
  const opened = openAttestation(text, 'record', key);
  return !opened.ok || opened.value.predicate.path !== path;
}

/** The entries `depth` levels down, and whatever above that is not a folder. */
function leavesOf(dir: string, depth: number, prefix = ''): Found[] {
  if (!existsSync(dir)) return [];
  return readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
    const [path, inside, inPlace] = [prefix + entry.name, join(dir, entry.name), entry.isDirectory()];
    if (depth > 1 && inPlace) return leavesOf(inside, depth - 1, `${path}/`);
    return { path, inPlace, ended: [ATTESTATION_FILE, RESULT_FILE].some((file) => existsSync(join(inside, file))) };
  });
}
