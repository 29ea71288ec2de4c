import { isDeepStrictEqual } from 'node:util';
import { RECORD_SEALED } from '../evidence/record.js';
import type { Entry } from '../model/events.js';
import type { SealedRecord } from '../model/formats.js';
import { type Receipt, receiptOf } from '../model/receipt.js';
import { threadSubject } from '../model/thread.js';
import { foldThread } from '../model/thread-state.js';

export const RECEIPT_KIND = 'receipt';

/** Each thread's entries, by subject. */
export type ThreadEntries = Map<string, Entry[]>;

/** Where a receipt does not follow from its thread, as the journal had it when entry `sealedAt` sealed the receipt. */
export function receiptProblems(record: SealedRecord, sealedAt: number, threads: ThreadEntries): string[] {
  const name = record.path.split('/')[1] ?? '';
  const thread = foldThread(
    name,
    (threads.get(threadSubject(name)) ?? []).filter(({ seq }) => seq < sealedAt),
  );
  if (!thread) return [`The journal has no thread ${name} before its receipt.`];
  const due = receiptOf(thread);
  if (!due) return [`The latest work in ${name} had no pass from the other party.`];
  const claimed: Record<string, unknown> = record.details;
  const fields = new Set([...Object.keys(due), ...Object.keys(claimed)]);
  const problems = [...fields].flatMap((field) => {
    const [said, found] = [claimed[field], due[field as keyof Receipt]];
    if (isDeepStrictEqual(said, found)) return [];
    return `The receipt gives ${field} as ${JSON.stringify(said)}, but the thread gives ${JSON.stringify(found)}.`;
  });
  if (record.commit !== due.commit) problems.push(`It is signed for ${record.commit}, but ${due.commit} passed.`);
  return problems;
}

/** A thread is approved only with a receipt that was sealed since its last turn. */
export function unreceiptedThreads(threads: ThreadEntries): string[] {
  const lacksReceipt = (entries: Entry[]): boolean => {
    let receipted = false;
    return entries.some(({ type, data }) => {
      if (type === 'thread_turn' || type === 'thread_frozen') receipted = false;
      if (type === RECORD_SEALED && data.kind === RECEIPT_KIND) receipted = true;
      return type === 'thread_closed' && data.approved && !receipted;
    });
  };
  return [...threads].flatMap(([subject, entries]) => (lacksReceipt(entries) ? subject : []));
}
