import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { keyId } from '../evidence/keys.js';
import { RECORD_FILE } from '../evidence/record.js';
import { ATTESTATION_FILE } from '../evidence/statement.js';
import { InputError } from '../model/errors.js';
import { RECEIPT_KIND } from './receipts.js';
import { Report, type Verification } from './report.js';
import { type ExportCheck, withExport } from './verify-export.js';
import { verifyRecord } from './verify-record.js';

/** Verifies an export, or a record by its folder, its record.json or its attestation. It needs no home. */
export async function verifyFile(path: string, check: ExportCheck): Promise<Verification> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new InputError(`There is no file ${path}.`, { fix: '`relay export SPEC/N -o FILE` makes one.' });
  const inRecord = [ATTESTATION_FILE, RECORD_FILE].includes(basename(path));
  if (!stats.isDirectory() && !inRecord) return withExport(path, check, ({ verification }) => verification);

  const dir = stats.isDirectory() ? path : dirname(path);
  if (existsSync(join(dir, 'launch.json')) && !existsSync(join(dir, RECORD_FILE))) {
    throw new InputError(`${dir} is an attempt's folder, which does not hold its base commit.`, {
      fix: 'In its home, run `relay verify SPEC/N`; elsewhere, verify a file made by `relay export SPEC/N -o FILE`.',
    });
  }
  const report = new Report(keyId(check.key));
  if (verifyRecord(dir, { key: check.key }, report.about(dir))?.kind === RECEIPT_KIND) {
    report.notes.push('That this receipt follows from its thread is checked by `relay verify` in its home.');
  }
  report.records = 1;
  return report.finish();
}
