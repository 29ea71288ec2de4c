import type { Acceptable, Obstructed } from './attempt-ending.js';
import type { Author, Finding, Outcome, OwnerAnswer, OwnerFeedback, Seed, Usage } from './formats.js';
import type { RunState, Suspension, SuspensionCounts } from './setback.js';
import type { InboxEntry, MergeStatus } from './spec-events.js';
import type { StepName } from './steps.js';
import { NO_USAGE } from './usage.js';

export const SPEC_STATES = [
  'invalid',
  'unapproved',
  'waiting',
  'queued',
  'running',
  'blocked',
  'failed',
  'cancelled',
  'passed',
  'merged',
] as const;

export type SpecState = (typeof SPEC_STATES)[number];

/** All that the journal says of one spec. `state` and `reason` follow from the rest. */
export interface SpecRecord {
  id: string;
  state: SpecState;
  reason: string | null;
  updated_at: string;
  inbox: InboxEntry;
  holds: Record<string, string>;
  /** Set while launching fails. `at` is when it last did. */
  launch?: RunState & { at: string };
  attempts: number;
  open: OpenAttempt | null;
  /** Why no further attempt starts. */
  verdict: Verdict | null;
  budget: Budget;
  /** What the next attempt starts from. */
  seed: Seed | null;
  obstructed: Obstructed | null;
  /** What `relay accept` would sign, while it is blocked. */
  acceptable?: Acceptable;
  /** What the owner was last told cannot run its tests. */
  broken_base?: string;
  question: string | null;
  answers: OwnerAnswer[];
  /** On the approved text that `budget` is for. */
  feedback?: OwnerFeedback[];
  contested: Finding[];
  /** The latest passed work. */
  passed_attempt: number | null;
  base: string | null;
  commit: string | null;
  branch: string | null;
  pull_request: string | null;
  /** Of that work, once the daemon has looked at it. */
  merge?: MergeStatus;
  /** `relay rebuild` took its merge off the integration branch, and it is to go back. */
  remerge?: true;
  /** Set where the latest attempt's work was built elsewhere. Whatever is made from that work says so too. */
  author: Author | null;
  /** Every commit that Relay has put on the branch, or was about to. */
  delivered: string[];
  /** The owner's commit that the latest work was made from. If it is on the branch, that work may take its place. */
  submitted?: string;
  /** The commit that last backed its change out. */
  reverted?: string;
  cost: Record<string, Usage>;
}

export interface OpenAttempt {
  attempt: number;
  sha256: string;
  step: StepName | null;
  cancelling: boolean;
  /** The owner has given feedback, and no worker has yet been `told` it, or none that was has finished. */
  feedback?: 'given' | 'told';
  suspension: Suspension | null;
  /** Running time up to its last journal entry. Time spent suspended or asleep does not count toward the deadline. */
  elapsed_ms: number;
}

export interface Verdict {
  state: 'blocked' | 'failed' | 'cancelled' | 'passed' | 'merged';
  reason: string | null;
  /** The reason without its advice, where a command says the same. */
  detail?: string;
  /** The owner's ways on, beside those that every such spec has. */
  commands?: string[];
  /** The reason without hidden results. */
  notice: string | null;
}

/** What one approved text of a spec has used since its budget was opened. */
export interface Budget {
  sha256: string | null;
  failures: { attempt: number; outcome: Outcome }[];
  last_failure: { feedback: string; signature: string | null } | null;
  /** Since a step last finished. */
  suspensions: SuspensionCounts;
  losses?: number;
  rebuilds: number;
  revisions: number;
  spent: Usage;
}

export function freshBudget(sha256: string | null): Budget {
  return { sha256, failures: [], last_failure: null, suspensions: {}, rebuilds: 0, revisions: 0, spent: NO_USAGE };
}

export function unseenSpec(id: string, at: string): SpecRecord {
  return {
    id,
    state: 'unapproved',
    reason: null,
    updated_at: at,
    inbox: { status: 'removed', file: '', sha256: null, reason: null, goal: null, depends_on: [] },
    holds: {},
    attempts: 0,
    open: null,
    verdict: null,
    budget: freshBudget(null),
    seed: null,
    obstructed: null,
    question: null,
    answers: [],
    contested: [],
    passed_attempt: null,
    base: null,
    commit: null,
    branch: null,
    pull_request: null,
    author: null,
    delivered: [],
    cost: {},
  };
}

/** A spec as `relay status --json` prints it. */
export interface SpecStatus
  extends Pick<
    SpecRecord,
    'id' | 'state' | 'reason' | 'attempts' | 'commit' | 'branch' | 'pull_request' | 'cost' | 'updated_at'
  > {
  goal: string | null;
  file: string;
  step: string | null;
  depends_on: string[];
  /** In a listing: whether `main` has a merged spec yet, or still has a reverted one. */
  on_main?: boolean;
}

export function statusOf(record: SpecRecord): SpecStatus {
  const { id, state, reason, attempts, commit, branch, pull_request, cost, updated_at } = record;
  const { goal, file, depends_on } = record.inbox;
  const step = record.open?.step ?? null;
  return { id, state, reason, attempts, commit, branch, goal, file, step, depends_on, pull_request, cost, updated_at };
}
