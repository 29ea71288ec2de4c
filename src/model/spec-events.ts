import type { AttemptEnding } from './attempt-ending.js';
import type { OwnerFeedback, Seed, Usage } from './formats.js';
import type { Suspension } from './setback.js';
import type { StepName } from './steps.js';

/** What the inbox holds for a spec. */
export interface InboxEntry {
  status: 'admitted' | 'unapproved' | 'invalid' | 'removed';
  file: string;
  sha256: string | null;
  reason: string | null;
  /** Its approval was good, and has run out. */
  expired?: true;
  goal: string | null;
  depends_on: string[];
  worker?: string[];
}

/** Where passed work stands on its way to being merged. With `stuck`, `commands` are the owner's ways out. */
export interface MergeStatus {
  status: 'pending' | 'ungranted' | 'stuck';
  commands?: string[];
  /** The owner's commit on the spec's branch, where that was found with no daemon running. */
  added?: string;
}

/** An event within an attempt. `elapsed_ms` is its running time so far, which the journal's clock cannot tell. */
interface InAttempt {
  attempt: number;
  elapsed_ms?: number;
}

export type SpecEvent =
  | ({ type: 'sighted' } & InboxEntry)
  /** `by` names who holds it back, such as its dependencies. A null reason lets go. */
  | { type: 'held'; by: string; reason: string | null }
  | { type: 'attempt_started'; attempt: number; sha256: string; launch_sha256: string }
  | { type: 'launch_delayed'; delay: Suspension }
  | ({ type: 'step_started'; step: StepName } & InAttempt)
  /** `files` has the size of each file that the step wrote. */
  | ({ type: 'step_finished'; step: StepName; result: unknown; files?: Record<string, number> } & InAttempt)
  /** What a worker that did not finish had made. */
  | ({ type: 'work_saved'; tree: string } & InAttempt)
  | ({ type: 'spent'; role: string; usage: Usage } & InAttempt)
  | ({ type: 'suspended' } & Suspension & InAttempt)
  | { type: 'resumed'; attempt: number }
  /** Stored before the branch moves, so that the commit is known to be Relay's after a crash. */
  | { type: 'delivering'; attempt: number; commit: string }
  | ({
      type: 'attempt_finished';
      attempt: number;
      max_attempts: number;
      /** Were this a failure, the next attempt would have another worker. */
      next_worker?: true;
      result_sha256: string;
      attestation_sha256: string;
    } & AttemptEnding)
  /** Its evidence is gone or incomplete, so it can neither go on nor be sealed. */
  | { type: 'attempt_lost'; attempt: number; reason: string }
  | { type: 'cancel_requested' }
  | { type: 'dismissed' }
  /** `fresh`: from the base, whatever work was kept. */
  | { type: 'retried'; fresh?: boolean }
  /** relay.yaml now allows more than it had spent when it was stopped. */
  | { type: 'cap_raised' }
  /** The owner's feedback. `seed` is the work that it is about, unless an attempt is open. */
  | ({ type: 'revised'; seed?: Seed } & Omit<OwnerFeedback, 'at'>)
  /** The owner has signed feedback that was given under a grant. */
  | { type: 'feedback_signed'; text: string; signed: string }
  | { type: 'answered'; answer: string }
  | { type: 'waived'; finding: string }
  | { type: 'accepted'; attempt: number }
  /** Submitted work, or passed work that must go through the gates again. */
  | { type: 'reseeded'; seed: Seed; reason: string }
  /** News of passed work: its pull request, or what merging waits for. */
  | { type: 'delivery_noted'; reason: string | null; pull_request?: string; merge?: MergeStatus }
  /** Passed work that cannot go on without the owner. */
  | { type: 'escalated'; reason: string; commands?: string[] }
  | { type: 'merged'; commit: string; reason?: string }
  /** `commit` backs its change out. */
  | { type: 'reverted'; commit: string; reason: string }
  /** The branches no longer hold its merge. With `again`, the work is still wanted. */
  | { type: 'unmerged'; reason: string; again: boolean };

export type EventOf<Type extends SpecEvent['type']> = Extract<SpecEvent, { type: Type }>;
