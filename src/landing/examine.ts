import { RECORD_SEALED } from '../evidence/record.js';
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
import type { Sealed } from './records.js';
import { readRecord } from './records.js';

export interface Question extends Omit<ExaminationRequest, 'key' | 'by'> {
  kind: ExaminationKind;
}

/** A sealed pass for exactly these commits, made now or earlier. Anything less is a Refusal. The caller holds PROMOTION_LEASE. */
export async function examine(
  landing: Landing,
  { insist, ...question }: Question & { insist: boolean },
  command = 'relay promote',
): Promise<Sealed<Examination>> {
  // The owner may have an examination that failed or gave no verdict made again. A veto stands.
  const sealed = await verdictOn(landing, { ...question, again: insist ? ['tests_failed', 'unanswered'] : [] });
  if (sealed.details.verdict !== 'passed') throw examinationRefusal(landing, sealed, command);
  return sealed;
}

/** The verdict for exactly these commits. An earlier one is taken, unless it is among those to ask `again`. */
export async function verdictOn(
  landing: Landing,
  { kind, again, ...asked }: Question & { again: Examination['verdict'][] },
): Promise<Sealed<Examination>> {
  const key = keyOf(landing.config, asked);
  for (let first = true; ; first = false) {
    const sealed = await earlierVerdict(landing, kind, { ...asked, key });
    if (sealed && !(first && again.includes(sealed.details.verdict))) return sealed;
    await awaitVerdict(landing, request(landing, kind, { ...asked, key, by: landing.awaited ? 'daemon' : 'owner' }));
  }
}

export function examinationRefusal(
  { home }: Landing,
  { details, path }: Sealed<Examination>,
  command: string,
): Refusal {
  const commands = details.verdict === 'review_failed' ? [] : [command];
  return new Refusal(details.reason, { fix: `The record is ${home.dir}/${path}.`, commands });
}

async function earlierVerdict(
  landing: Landing,
  kind: ExaminationKind,
  { key, base, commit }: Omit<ExaminationRequest, 'by'>,
): Promise<Sealed<Examination> | undefined> {
  const entries = landing.store.entries({ subject: examinationSubject(kind), type: RECORD_SEALED });
  for (const entry of entries.filter(({ data }) => data.commit === commit).reverse()) {
    const sealed = await readRecord<Examination>(landing, entry);
    // No change of settings lifts a veto.
    if (sealed?.details.key === key || (sealed?.details.verdict === 'review_failed' && sealed.details.base === base))
      return sealed;
  }
  return undefined;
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
