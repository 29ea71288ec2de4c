import type { ExaminationRequest } from '../model/events.js';
import { afterStart, afterSuspension, NOT_STARTED, type RunState } from '../model/setback.js';
import type { Store } from '../store/store.js';

/** Of the integration branch before it goes to main; and of main, a train or a revert before it comes into that branch. */
const KINDS = ['promotion', 'upkeep', 'train', 'revert'] as const;
export type ExaminationKind = (typeof KINDS)[number];

export const EXAMINATION_SUBJECTS = KINDS.map(examinationSubject);

/** An examination that was asked for, and has no sealed verdict yet. */
export interface PendingExamination extends RunState {
  kind: ExaminationKind;
  subject: string;
  /** Of the request. */
  seq: number;
  request: ExaminationRequest;
}

export function examinationSubject(kind: ExaminationKind): string {
  return `${kind}:checks`;
}

export function pendingExamination(store: Store, kind: ExaminationKind): PendingExamination | undefined {
  const subject = examinationSubject(kind);
  const requested = store.last({ subject, type: 'examination_requested' });
  if (!requested) return undefined;
  let state = NOT_STARTED;
  for (const { type, data } of store.entries({ subject, after: requested.seq })) {
    if (type === 'record_sealed' || type === 'examination_withdrawn') return undefined;
    if (type === 'examining') state = afterStart(state);
    if (type === 'examination_delayed') state = afterSuspension(state, data.delay);
  }
  return { ...state, kind, subject, seq: requested.seq, request: requested.data };
}

export function pendingExaminations(store: Store): PendingExamination[] {
  return KINDS.flatMap((kind) => pendingExamination(store, kind) ?? []);
}
