import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../config/home.js';
import type { Checkpoint } from '../evidence/checkpoint.js';
import { attemptDir } from '../evidence/folder.js';
import { hashFile } from '../evidence/hashes.js';
import { keyId, readPublicKey } from '../evidence/keys.js';
import { type RecordSealed, recordsDir } from '../evidence/record.js';
import { ATTESTATION_FILE } from '../evidence/statement.js';
import type { Repository } from '../git/repository.js';
import { InputError, messageOf, Refusal } from '../model/errors.js';
import { openStore, type Store } from '../store/store.js';
import type { JournalledAttempt, JournalScan } from './journal-scan.js';
import { type Complain, Report, type Verification } from './report.js';
import { borrowRepository, withScratch } from './scratch.js';
import { nameOf, type SealedAttempt } from './sealed-attempt.js';
import { type Trust, verifyAttempt } from './verify-attempt.js';
import { verifyJournal } from './verify-journal.js';
import { verifyRecord } from './verify-record.js';

export interface HomeCheck extends Partial<Trust> {
  /** Leaves out other attempts, and the records. The journal is always checked whole. */
  only?: { spec: string; attempt?: number };
  /** Held elsewhere. */
  checkpoints?: Checkpoint[];
  progress?(done: number, total: number): void;
}

/** Enough to keep git and ssh-keygen busy while this process hashes. */
const AT_ONCE = 8;

export async function verifyHome(home: Home, options: HomeCheck = {}): Promise<Verification> {
  const { only, signers, progress, checkpoints: held = [], key = readPublicKey(home.evidencePub) } = options;
  const report = new Report(keyId(key));
  // Listed before the journal is read, so that a daemon at work adds nothing that seems out of place.
  const attemptFolders = only ? [] : leavesOf(home.evidence, 2);
  const recordFolders = only ? [] : leavesOf(recordsDir(home), 3);
  let store: Store | undefined;
  let scan: JournalScan;
  try {
    if (!existsSync(home.database) && attemptFolders.length > 0) throw new Refusal('relay.db is missing');
    store = openStore(home.database);
    scan = await verifyJournal({ home, store, key, held }, report);
  } catch (error) {
    report.about('journal')('journal', `It cannot be read: ${messageOf(error)}`);
    return report.finish();
  } finally {
    store?.close();
  }

  const attempts = [...scan.attempts.values()].filter(
    ({ spec, attempt }) => !only || (spec === only.spec && attempt === (only.attempt ?? attempt)),
  );
  if (only && attempts.length === 0 && report.problems.length === 0) {
    const name = only.attempt ? `${only.spec}/${only.attempt}` : `of ${only.spec}`;
    throw new InputError(`The journal has no attempt ${name}.`, { fix: '`relay status` lists the specs.' });
  }
  const records = only ? [] : [...scan.records.values()];
  let done = 0;
  const advance = (): void => progress?.(++done, attempts.length + records.length);

  await withScratch(async (scratch) => {
    let borrowed: Promise<Repository> | undefined;
    const repository = async (): Promise<Repository> => {
      if (!existsSync(home.mirror)) throw new Refusal("Its commits cannot be read: the home's mirror.git is missing.");
      borrowed ??= borrowRepository(home.mirror, join(scratch, 'mirror.git'));
      return borrowed;
    };
    const queue = attempts.values();
    const drain = async (): Promise<void> => {
      for (const entry of queue) {
        const complain = report.about(nameOf(entry));
        const dir = attemptDir(home, entry.spec, entry.attempt);
        if (entry.finished) {
          const sha256 = String(entry.finished.attestation_sha256);
          const sealed = await verifyAttempt({ dir, key, signers, sha256, repository }, complain);
          if (sealed) compareWithJournal(home, sealed, entry, complain);
          report.attempts += 1;
        } else {
          checkLaunch(dir, entry, complain);
          report.notes.push(`${nameOf(entry)} has not finished, so only its launch was checked.`);
        }
        advance();
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, drain));
  });
  for (const entry of records) {
    checkRecord(home, entry, { key }, report);
    advance();
  }
  for (const path of attemptFolders.filter((name) => !scan.attempts.has(name))) strayAttempt(home, path, scan, report);
  for (const path of recordFolders.filter((name) => !scan.records.has(name))) strayRecord(home, path, { key }, report);
  return report.finish();
}

function compareWithJournal(home: Home, sealed: SealedAttempt, entry: JournalledAttempt, complain: Complain): void {
  const { launch, result } = sealed;
  const { started, finished } = entry;
  if (launch.home !== home.id) complain('verdict', `It was made in another home, ${launch.home}.`);
  if (nameOf(launch) !== nameOf(entry)) complain('verdict', `Its folder holds the evidence of ${nameOf(launch)}.`);
  if (started?.launch_sha256 !== result.files['launch.json']) complain('journal', 'The journal names another launch.');
  if (finished?.result_sha256 !== sealed.result_sha256) complain('journal', 'The journal names another result.');
  if (finished?.outcome !== result.outcome) {
    complain('verdict', `The journal says ${finished?.outcome}, but the signed outcome is ${result.outcome}.`);
  }
  if (finished?.passed && finished.passed.commit !== result.candidate) {
    complain('verdict', `The journal says that ${finished.passed.commit} passed, but ${result.candidate} was graded.`);
  }
}

function checkLaunch(dir: string, { started }: JournalledAttempt, complain: Complain): void {
  const file = join(dir, 'launch.json');
  if (!existsSync(file)) complain('missing', 'launch.json is missing.');
  else if (hashFile(file) !== started?.launch_sha256) complain('changed', 'launch.json has changed.');
}

function checkRecord(home: Home, { path, attestation_sha256 }: RecordSealed, { key }: Trust, report: Report): void {
  const complain = report.about(`records/${path}`);
  const record = verifyRecord(join(recordsDir(home), path), { key, sha256: String(attestation_sha256) }, complain);
  if (record && record.path !== path) complain('verdict', `Its folder holds the record ${record.path}.`);
  if (record && record.home !== home.id) complain('verdict', `It was made in another home, ${record.home}.`);
  report.records += 1;
}

/** A launch writes its files just before the journal hears of it; a crash or a daemon at work leaves that much. */
function strayAttempt(home: Home, path: string, scan: JournalScan, report: Report): void {
  const [spec = '', number = ''] = path.split('/');
  const isNext = number === '1' || scan.attempts.has(nameOf({ spec, attempt: Number(number) - 1 }));
  const sealed = [ATTESTATION_FILE, 'result.json'].some((file) => existsSync(join(home.evidence, path, file)));
  if (isNext && !sealed) report.notes.push(`evidence/${path} is of a launch that the journal has not seen.`);
  else report.about(path)('added', `evidence/${path} is not in the journal.`);
}

function strayRecord(home: Home, path: string, trust: Trust, report: Report): void {
  const dir = join(recordsDir(home), path);
  const complain = report.about(`records/${path}`);
  const claimsSeal = existsSync(join(dir, ATTESTATION_FILE));
  if (path.split('/').length < 3 || (claimsSeal && verifyRecord(dir, trust, complain)?.path !== path)) {
    complain('added', `records/${path} is not in the journal.`);
  } else {
    report.notes.push(`records/${path} is unfinished: the journal does not vouch for it.`);
  }
}

/** The entries `depth` levels down, and whatever above that is not a folder. */
function leavesOf(dir: string, depth: number): string[] {
  if (!existsSync(dir)) return [];
  return readdirSync(dir, { withFileTypes: true }).flatMap((entry) =>
    depth > 1 && entry.isDirectory()
      ? leavesOf(join(dir, entry.name), depth - 1).map((leaf) => `${entry.name}/${leaf}`)
      : [entry.name],
  );
}
