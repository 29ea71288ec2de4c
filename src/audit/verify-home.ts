import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../config/home.js';
import { type Checkpoint, checkpointPath } from '../evidence/checkpoint.js';
import { attemptDir } from '../evidence/folder.js';
import { keyId, readPublicKey } from '../evidence/keys.js';
import { recordsDir } from '../evidence/record.js';
import type { Repository } from '../git/repository.js';
import { InputError, messageOf, Refusal } from '../model/errors.js';
import type { SealedRecord } from '../model/formats.js';
import { openStore, type Store } from '../store/store.js';
import type { JournalledAttempt, JournalledRecord, JournalScan } from './journal-scan.js';
import { RECEIPT_KIND, receiptProblems, unreceiptedThreads } from './receipts.js';
import { type Complain, Report, type Verification } from './report.js';
import { borrowRepository, withScratch } from './scratch.js';
import { nameOf, type SealedAttempt } from './sealed-attempt.js';
import { reportStrays, surveyFolders } from './strays.js';
import { checkLaunch } from './unfinished.js';
import { type Trust, verifyAttempt } from './verify-attempt.js';
import { verifyJournal } from './verify-journal.js';
import { verifyRecord } from './verify-record.js';
import { trainProblems } from './verify-train.js';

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
  const survey = only ? { attempts: [], records: [] } : surveyFolders(home);
  let store: Store | undefined;
  let scan: JournalScan;
  try {
    if (!existsSync(home.database) && existsSync(checkpointPath(home))) throw new Refusal('relay.db is missing.');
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
        } else if (entry.lost) {
          report.notes.push(`${nameOf(entry)} has no verdict. ${entry.lost.reason}`);
        } else {
          checkLaunch(dir, entry, complain);
          report.notes.push(
            `${nameOf(entry)} has not finished, so it has no verdict yet. Only its launch was checked.`,
          );
        }
        advance();
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, drain));
    for (const entry of records) {
      const record = checkRecord(home, entry, scan, { key }, report);
      if (record?.path.startsWith('train/checks/')) {
        const problems = await trainProblems(home, record, { key }, repository).catch((error) => [
          `${messageOf(error)}.`,
        ]);
        for (const problem of problems) report.about(`records/${record.path}`)('verdict', problem);
      }
      advance();
    }
  });
  for (const subject of only ? [] : unreceiptedThreads(scan.threads)) {
    report.about('journal')('verdict', `${subject} is closed as approved, with no receipt for its last turn.`);
  }
  reportStrays(home, survey, scan, key, report);
  return report.finish();
}

function compareWithJournal(home: Home, sealed: SealedAttempt, entry: JournalledAttempt, complain: Complain): void {
  const { launch, result } = sealed;
  const { started, finished } = entry;
  const passed = result.outcome === 'passed' ? result.candidate : undefined;
  if (launch.home !== home.id) complain('verdict', `It was made in another home, ${launch.home}.`);
  if (nameOf(launch) !== nameOf(entry)) complain('verdict', `Its folder holds the evidence of ${nameOf(launch)}.`);
  if (started?.launch_sha256 !== result.files['launch.json']) complain('journal', 'The journal names another launch.');
  if (finished?.result_sha256 !== sealed.result_sha256) complain('journal', 'The journal names another result.');
  if (finished?.outcome !== result.outcome) {
    complain('verdict', `The journal says ${finished?.outcome}, but the signed outcome is ${result.outcome}.`);
  }
  if (finished?.passed && finished.passed.commit !== passed) {
    complain('verdict', `The journal says that ${finished.passed.commit} passed, but ${passed ?? 'no commit'} did.`);
  }
}

function checkRecord(
  home: Home,
  entry: JournalledRecord,
  { threads }: JournalScan,
  { key }: Trust,
  report: Report,
): SealedRecord | undefined {
  const { path, attestation_sha256 } = entry;
  const complain = report.about(`records/${path}`);
  const record = verifyRecord(join(recordsDir(home), path), { key, sha256: String(attestation_sha256) }, complain);
  report.records += 1;
  if (!record) return undefined;
  if (record.path !== path) complain('verdict', `Its folder holds the record ${record.path}.`);
  if (record.home !== home.id) complain('verdict', `It was made in another home, ${record.home}.`);
  if (record.kind !== entry.kind || record.commit !== entry.commit) {
    complain('journal', 'The journal gives it another kind or commit.');
  }
  if (record.kind !== RECEIPT_KIND) return record;
  try {
    for (const problem of receiptProblems(record, entry.seq, threads)) complain('verdict', problem);
  } catch (error) {
    complain('journal', `Its thread cannot be read: ${messageOf(error)}.`);
  }
  return record;
}
