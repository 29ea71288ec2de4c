import type { KeyObject } from 'node:crypto';
import type { Home } from '../config/home.js';
import { type Checkpoint, checkpointPath, isCheckpointSigned, parseCheckpoint } from '../evidence/checkpoint.js';
import { readIfPresent } from '../host/files.js';
import { type JournalRow, specIdOf } from '../model/journal.js';
import { type SpecRecord, type SpecStatus, statusOf } from '../model/spec-record.js';
import type { Store } from '../store/store.js';
import { type JournalScan, scanJournal } from './journal-scan.js';
import type { Complain, Report } from './report.js';
import { nameOf } from './sealed-attempt.js';

/**
 * Checks the chain, that it extends the home's checkpoint and those `held` elsewhere, and that the queue agrees with
 * it. The journal is read last, so a daemon at work can only have added to it.
 */
export async function verifyJournal(
  { home, store, key, held }: { home: Home; store: Store; key: KeyObject; held: Checkpoint[] },
  report: Report,
): Promise<JournalScan> {
  const complain = report.about('journal');
  const sealedBefore = (['attempt_finished', 'record_sealed'] as const).some(
    (type) => !store.rows({ type }).next().done,
  );
  const stored = await readIfPresent(checkpointPath(home));
  const own = parseCheckpoint(String(stored ?? ''));
  const [queuedUpTo, specs, statuses] = store.transaction(
    () => [store.head().seq, store.specs(), JSON.parse(store.statusJson({ asStored: true })) as SpecStatus[]] as const,
  );
  const queue = new Map(specs.map((record) => [record.id, record]));
  const unexplained = new Set(queue.keys());
  const unqueued = new Set<string>();
  const visit = ({ subject, type, at, seq }: JournalRow): void => {
    const id = specIdOf(subject);
    if (id === undefined) return;
    if (queue.get(id)?.updated_at === at) unexplained.delete(id);
    if (type === 'attempt_started' && seq <= queuedUpTo && !queue.has(id)) unqueued.add(id);
  };
  const scan = scanJournal(store.rows(), new Set([own?.seq ?? 0, ...held.map(({ seq }) => seq)]), visit, complain);
  report.entries = scan.entries;

  for (const id of unexplained) complain('journal', `The queue has a change to ${id} that the journal lacks.`);
  for (const id of unqueued) complain('missing', `The spec ${id} has attempts, but was removed from the queue.`);
  for (const record of queue.values()) checkQueued(record, scan, complain);
  for (const { id, state, commit, attempts } of statuses) {
    const record = queue.get(id);
    const shown = record && statusOf(record);
    if (state === shown?.state && commit === shown.commit && attempts === shown.attempts) continue;
    complain('verdict', `\`relay status\` gives ${id} as ${state} at ${commit}, which the queue does not bear out.`);
  }

  const check = (checkpoint: Checkpoint, whose: string): void => {
    const problem = checkpointProblem(checkpoint, home, key, scan);
    if (problem) complain('checkpoint', `${whose} ${problem}.`);
  };
  if (own) check(own, "The home's checkpoint");
  else if (stored) complain('checkpoint', "The home's checkpoint cannot be read as one.");
  else if (sealedBefore) complain('checkpoint', "The home's checkpoint is missing.");
  for (const checkpoint of held) check(checkpoint, 'The given checkpoint');
  const signedUpTo = Math.max(own?.seq ?? 0, ...held.map(({ seq }) => seq));
  if (signedUpTo < scan.head.seq) {
    report.notes.push(`The journal from entry ${signedUpTo + 1} on is chained, but under no signed checkpoint yet.`);
  }
  return scan;
}

function checkpointProblem(checkpoint: Checkpoint, home: Home, key: KeyObject, scan: JournalScan): string | undefined {
  const { seq, hash } = checkpoint;
  if (checkpoint.home !== home.id) return `is of another home, ${checkpoint.home}`;
  if (!isCheckpointSigned(checkpoint, key)) return 'is not signed by this key';
  if (seq > scan.head.seq) return `is at entry ${seq}, but the journal ends at ${scan.head.seq}: it was truncated`;
  if (scan.hashes.get(seq) !== hash) return `names another entry ${seq}: the journal was rewritten at or before it`;
  return undefined;
}

/** Merging goes by the queue's commit, so that must be one that passed. */
function checkQueued(record: SpecRecord, { attempts }: JournalScan, complain: Complain): void {
  const { id: spec, commit, state, passed_attempt } = record;
  const last = nameOf({ spec, attempt: record.attempts });
  if (record.attempts > 0 && !attempts.has(last))
    complain('journal', `The queue has ${last}, which the journal lacks.`);
  if (commit === null && state !== 'passed' && state !== 'merged') return;
  const passed = attempts.get(nameOf({ spec, attempt: passed_attempt ?? 0 }))?.finished?.passed?.commit;
  if (passed !== commit)
    complain('verdict', `The queue has ${spec} as passed at ${commit}, but ${passed ?? 'no commit'} passed.`);
}
