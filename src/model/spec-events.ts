import type { Author, Finding, Outcome, Seed, Usage } from './formats.js';

/** What the inbox holds for a spec. */
export interface InboxEntry {
  status: 'admitted' | 'unapproved' | 'invalid' | 'removed';
  file: string;
  sha256: string | null;
  reason: string | null;
  goal: string | null;
  depends_on: string[];
}

/** Work that passes as it stands, with only these restored or locked files in its way. */
export interface Obstructed {
  attempt: number;
  base: string;
  commit: string;
  paths: string[];
}

/** How an attempt ended, as far as the queue needs to know. */
export interface AttemptEnding {
  outcome: Outcome;
  /** For the owner. It may name hidden tests. */
  reason: string;
  /** The same for agents and notices. Default: `reason`. */
  feedback?: string;
  /** Equal for the same failure, whatever the prose. */
  signature?: string;
  passed?: { base: string; commit: string; branch: string };
  question?: string;
  /** The worker found its plan to be wrong. */
  replan?: boolean;
  /** Blockers that only the owner can settle. */
  contested?: Finding[];
  /** Where to go on from once the owner has acted. */
  resume?: Seed;
  obstructed?: Obstructed;
  author?: Author;
  /** The approval or grant no longer held at delivery. */
  unauthorized?: boolean;
}

/** Why an attempt was put aside unfinished. None of these uses up an attempt. */
export type SuspendCause = 'interrupted' | 'shutdown' | 'infra' | 'rate_limit' | 'bad_key' | 'unfit';

export type SpecEvent =
  | ({ type: 'sighted' } & InboxEntry)
  /** `by` names who holds it back, such as its dependencies. A null reason lets go. */
  | { type: 'held'; by: string; reason: string | null }
  | { type: 'attempt_started'; attempt: number; sha256: string; launch_sha256: string }
  | { type: 'step_started'; attempt: number; step: string }
  | { type: 'step_finished'; attempt: number; step: string; result: unknown }
  | { type: 'spent'; attempt: number; role: string; usage: Usage }
  | { type: 'suspended'; attempt: number; cause: SuspendCause; reason: string; until: string | null }
  | { type: 'resumed'; attempt: number }
  /** Stored before the branch moves, so that the commit is known to be Relay's after a crash. */
  | { type: 'delivering'; attempt: number; commit: string }
  | ({
      type: 'attempt_finished';
      attempt: number;
      max_attempts: number;
      result_sha256: string;
      attestation_sha256: string;
    } & AttemptEnding)
  | { type: 'cancel_requested' }
  | { type: 'retried' }
  | { type: 'answered'; answer: string }
  | { type: 'waived'; finding: string }
  /** Submitted work, or passed work that must go through the gates again. */
  | { type: 'reseeded'; seed: Seed; reason: string }
  /** News of passed work: its pull request, or what merging waits for. */
  | { type: 'delivery_noted'; reason: string | null; pull_request?: string }
  /** Passed work that cannot go on without the owner. */
  | { type: 'escalated'; reason: string }
  | { type: 'merged'; commit: string; reason?: string };

export type EventOf<Type extends SpecEvent['type']> = Extract<SpecEvent, { type: Type }>;
