import { openEvidence } from '../evidence/folder.js';
import { RECORD_SEALED, recordDir, sealRecord } from '../evidence/record.js';
import type { Runtime } from '../jobs/runtime.js';
import { Refusal } from '../model/errors.js';
import { receiptOf } from '../model/receipt.js';
import { isClosed, OWNER, seatOf, type Thread, threadSubject } from '../model/thread.js';
import { threadDocument } from './document.js';
import { record } from './journal.js';
import { demandCurrent, demandUnchanged, type ThreadContext } from './turn.js';

export function abandonThread({ store }: Pick<ThreadContext, 'store'>, thread: Thread, by: string): Thread {
  demandParty(thread, by);
  return store.transaction(() => {
    demandCurrent(store, thread);
    return record(store, thread.name, { type: 'thread_closed', by, approved: false });
  });
}

/** What stands between the thread and its approval, apart from a question to the owner. */
export async function demandPass({ repository }: ThreadContext, thread: Thread, by: string): Promise<void> {
  demandParty(thread, by);
  if (!receiptOf(thread)) {
    throw new Refusal(`The latest work in ${thread.name} has no pass from the other party.`, {
      fix: `Have it reviewed, or give up with \`relay thread close ${thread.name} --abandon\`.`,
    });
  }
  await demandUnchanged(repository, thread, 'The pass is not on the latest work.');
}

/** Closes the thread as approved, with a signed receipt. */
export async function approveThread(
  context: ThreadContext & Pick<Runtime, 'home'>,
  thread: Thread,
  by: string,
): Promise<Thread> {
  const { home, store } = context;
  const { name, work, state } = thread;
  await demandPass(context, thread, by);
  if (state !== 'open') throw new Refusal(`${name} waits for the owner. ${thread.reason}`);
  const subject = threadSubject(name);
  const number =
    store.entries({ subject, type: RECORD_SEALED }).filter(({ data }) => data.kind === 'receipt').length + 1;
  const folder = openEvidence(recordDir(home, 'receipt', name, number), []);
  await folder.write(
    'thread.md',
    threadDocument({ ...thread, state: 'approved', receipt: 'which is beside this file' }, undefined),
  );
  await sealRecord({
    home,
    store,
    subject,
    folder,
    kind: 'receipt',
    commit: work?.commit,
    predicate: receiptOf(thread) as object,
  });
  return store.transaction(() => {
    demandCurrent(store, thread);
    return record(store, name, { type: 'thread_closed', by, approved: true, receipt: folder.dir });
  });
}

function demandParty(thread: Thread, by: string): void {
  if (isClosed(thread)) throw new Refusal(`${thread.name} is already closed as ${thread.state}.`);
  if (by !== OWNER && !seatOf(thread, by)) throw new Refusal(`${by} has no seat in ${thread.name}.`);
}
