import { followJob } from '../jobs/follow.js';
import { errorFor } from '../jobs/stop.js';
import { Refusal } from '../model/errors.js';
import type { ExaminationRequest } from '../model/events.js';
import type { Examination } from '../model/formats.js';
import { demandUnpaused, InProgress, type Landing } from './context.js';
import { examinationJob, keyOf } from './examination-job.js';
import {
  type ExaminationKind,
  examinationSubject,
  type PendingExamination,
  pendingExamination,
} from './examination-state.js';
import { lastRecord, type Sealed } from './records.js';

export interface Question extends Omit<ExaminationRequest, 'key' | 'by'> {
  kind: ExaminationKind;
  /** The owner is asking, and may have an examination that failed or gave no verdict made again. A veto stands. */
  insist: boolean;
}

/** A sealed pass for exactly these commits, made now or earlier. Anything less is a Refusal. The caller holds PROMOTION_LEASE. */
export async function examine(landing: Landing, { kind, insist, ...asked }: Question): Promise<Sealed<Examination>> {
  const key = keyOf(landing.config, asked);
  for (let again = insist; ; again = false) {
    const sealed = await lastRecord<Examination>(landing, { kind, name: 'checks' });
    const last = sealed?.details;
    // No change of settings lifts a veto.
    const vetoed = last?.verdict === 'review_failed' && last.base === asked.base && last.commit === asked.commit;
    if (sealed && last?.key === key && last.verdict === 'passed') return sealed;
    if (sealed && (vetoed || (last?.key === key && !again))) {
      const commands = vetoed ? [] : ['relay promote'];
      throw new Refusal(sealed.details.reason, { fix: `The record is ${landing.home.dir}/${sealed.path}.`, commands });
    }
    await awaitVerdict(landing, request(landing, kind, { ...asked, key, by: landing.awaited ? 'daemon' : 'owner' }));
  }
}

/** Harmless to repeat. The owner joins an examination that the daemon has asked for. */
function request({ store }: Landing, kind: ExaminationKind, wanted: ExaminationRequest): PendingExamination {
  const pending = pendingExamination(store, kind);
  if (pending?.request.key === wanted.key && pending.request.by === 'daemon') return pending;
  store.append(examinationSubject(kind), 'examination_requested', wanted);
  return pendingExamination(store, kind) as PendingExamination;
}

async function awaitVerdict(landing: Landing, pending: PendingExamination): Promise<void> {
  if (landing.awaited?.add(pending.kind)) throw new InProgress(`${pending.request.commit} is being examined.`);
  const job = examinationJob(landing, pending, landing.tell);
  const setback = await followJob(landing, job, landing);
  if (!job.state()) return;
  landing.signal.throwIfAborted();
  if (setback?.kind === 'pause') throw errorFor(setback);
  demandUnpaused(landing);
}
