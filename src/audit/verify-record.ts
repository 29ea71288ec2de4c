import type { KeyObject } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { RECORD_FILE, recordSubjects } from '../evidence/record.js';
import { messageOf } from '../model/errors.js';
import type { SealedRecord } from '../model/formats.js';
import { checkFormat, orThrow } from '../model/validate.js';
import type { Complain } from './report.js';
import { holdsExactly, readBounded, readStatement } from './sealed-folder.js';

/** Checks a record's signature and files. What its details claim is not worked out again. */
export function verifyRecord(
  dir: string,
  expected: { key: KeyObject; sha256?: string },
  complain: Complain,
): SealedRecord | undefined {
  try {
    const statement = readStatement(dir, { kind: 'record', ...expected }, complain);
    if (!statement) return undefined;
    const record = orThrow(checkFormat('sealed-record', statement.predicate), 'The signed record');
    const hash = statement.subject.find(({ name }) => name === RECORD_FILE)?.digest.sha256 ?? '';
    if (!holdsExactly(dir, { ...record.files, [RECORD_FILE]: hash }, complain)) return undefined;
    const stored: unknown = JSON.parse(String(readBounded(dir, RECORD_FILE)));
    if (isDeepStrictEqual([stored, statement.subject], [record, recordSubjects(record, hash)])) return record;
    return void complain('verdict', `${RECORD_FILE} is not the signed record.`);
  } catch (error) {
    return void complain('format', messageOf(error));
  }
}
