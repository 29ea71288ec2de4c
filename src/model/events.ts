import type { AttemptRef, Finding, TrainParts, Usage } from './formats.js';
import type { JournalRow } from './journal.js';
import type { NeedCode } from './need.js';
import type { PlanEvent } from './plan.js';
import type { Suspension } from './setback.js';
import type { SpecEvent } from './spec-events.js';
import type { ThreadEvent } from './thread.js';

export interface RecordSealed {
  kind: string;
  /** Within the records folder. */
  path: string;
  commit?: string;
  attestation_sha256: string;
}

/** Tests and a review of a commit that no spec made. */
export interface ExaminationRequest {
  /** A hash of all that the verdict depends on. */
  key: string;
  base: string;
  commit: string;
  test: boolean;
  /** What the reviewer is told, with one criterion. Absent: there is no review. */
  brief?: string;
  /** The specs whose combination it is, and by whose rules it is graded. */
  train?: TrainParts;
  /** The daemon runs only its own. */
  by: 'owner' | 'daemon';
}

type LandingEvent =
  | ({ type: 'examination_requested' } & ExaminationRequest)
  | { type: 'examining'; key: string }
  | { type: 'examination_delayed'; delay: Suspension }
  | { type: 'examination_withdrawn' }
  | ({ type: 'review_spent' } & Usage)
  | { type: 'proposing'; stamp: string }
  | { type: 'proposed'; version: string; revision?: string; number: number; head: string; target: string; url?: string }
  /** The spec's merge was undone, so its pull request no longer stands for it. */
  | { type: 'proposal_voided' }
  | { type: 'pushing'; commit: string }
  | { type: 'revising'; requests: (number | string)[] }
  /**
   * The train up to `commit` failed for this attempt, `beside` the specs before it. While the spec's text is `sha256`, it
   * must pass with the checks and hidden tests of `witnesses`.
   */
  | {
      type: 'blamed';
      attempt: number;
      sha256: string;
      commit: string;
      beside: string[];
      witnesses: AttemptRef[];
      reason: string;
      detail: string;
      findings?: Finding[];
    }
  /** `commit` may be merged from now on. Each member has its own commit within it. */
  | { type: 'train_offered'; commit: string; members: (AttemptRef & { commit: string })[] }
  /** CI's verdict, as Relay last saw it. The forge is asked again before anything is merged. */
  | { type: 'train_judged'; commit: string; state: 'green' | 'red'; reason: string }
  | { type: 'train_ended' }
  /** The subject is the commit that stands for this attempt on a branch. */
  | { type: 'landed'; spec: string; attempt: number }
  | { type: 'brought_in'; main: string; commit: string }
  | { type: 'promoted'; commit: string; merged: string }
  /** The integration branch is about to move to `to`, and `specs` are to be merged again there. */
  | { type: 'rebuilding'; from: string; to: string; specs: string[] }
  /** Tips that the branches no longer contain. */
  | { type: 'history_dropped'; tips: string[] };

/** The subject is an issue, or an item of a list. */
type IntakeEvent =
  /** It became `spec`, or is refused. `labelling` is the forge's id for the act by which a writer asked for that. */
  | { type: 'taken'; spec?: string; labelling?: number; refusal?: 'edited' | 'too_long' }
  | { type: 'issue_telling'; stamp: string }
  /** With no `comment`, the issue is gone. */
  | { type: 'issue_told'; comment?: number; text: string };

type HomeEvent =
  | { type: 'paused' | 'resumed' | 'quarantined' | 'probe_recovered' | 'sent_by_webhook' | 'sent_by_command' }
  | { type: 'probe_failed'; why: string }
  /** `signed` is the owner's approval of that version of a team's policy. */
  | { type: 'policy_adopted'; file: string; sha256: string; signed: string }
  | { type: 'starting'; found: string }
  | { type: 'need_told'; about: string; code: NeedCode }
  | ({ type: 'record_sealed' } & RecordSealed);

/** All that Relay journals. A home may also hold types that are no longer written, which every reader passes over. */
export type JournalEvent = SpecEvent | PlanEvent | ThreadEvent | LandingEvent | IntakeEvent | HomeEvent;

export type EventType = JournalEvent['type'];

/** An entry's data is its event without `type`. */
export type DataOf<Type extends EventType, Event = JournalEvent> = Event extends { type: infer Types }
  ? Type extends Types
    ? Omit<Event, 'type'>
    : never
  : never;

export type Entry<Type extends EventType = EventType> = Type extends unknown
  ? Omit<JournalRow, 'type' | 'data'> & { type: Type; data: DataOf<Type> }
  : never;

export function eventOf({ type, data }: Entry): JournalEvent {
  return { ...data, type } as JournalEvent;
}
