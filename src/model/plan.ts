import type { DraftTerms } from './config.js';
import type { AgentFacts, Disposition, Finding, OwnerAnswer, PlanAnswer, Review, Slice, Usage } from './formats.js';
import type { RunState, Suspension } from './setback.js';

/** A brief is read twice: for itself, and for what the request asked and it dropped. */
export const BRIEF_REVIEWS = ['brief', 'coverage'] as const;
export type BriefReview = (typeof BRIEF_REVIEWS)[number];

/** A planner's answer that Relay has accepted. It has a `spec` or a `brief`. */
export type Proposal = Required<Pick<PlanAnswer, 'goal' | 'done'>> & Pick<PlanAnswer, 'spec' | 'brief'>;

/** One agent's part in the chain. `record` is the hash of its sealed record. */
export interface RecordedRun {
  agent: AgentFacts;
  record: string;
  usage: Usage;
}

/** Who takes a step, and on what. */
export interface Part {
  role: 'planner' | 'resolver' | 'reviewer' | 'acceptor';
  about: string;
}

/** An agent that ran, and left its step undone. */
export interface Unfinished extends Part {
  link: RecordedRun;
}

export interface Draft {
  id: string;
  file: string;
  /** The inbox's text of this slice when it was redrafted. That one no longer counts as approved. */
  stale: string | null;
}

export interface Acceptance {
  verdict: 'pass' | 'fail';
  commit: string;
  tests: string;
  risks: string[];
}

/** How a draft's tests failed when Relay ran them on the base. */
export interface RedTests {
  base: string;
  visible?: string;
  hidden?: string;
}

export type PlanEvent =
  | { type: 'plan_requested'; request: string; base: string; terms?: DraftTerms }
  /** The one spec of a plan with terms is in the inbox, with this hash. */
  | { type: 'plan_filed'; sha256: string }
  | { type: 'plan_running'; part?: Part & { agent: AgentFacts } }
  | { type: 'plan_spent'; usage: Usage }
  | {
      type: 'plan_proposed';
      role: 'planner' | 'resolver';
      proposal: Proposal;
      sha256: string;
      dispositions: Disposition[];
      red?: RedTests;
      link: RecordedRun;
    }
  | { type: 'plan_rejected'; role: 'planner' | 'resolver'; answer: string; problems: string[]; link: RecordedRun }
  | { type: 'plan_reviewed'; look: BriefReview; verdict: Review['verdict']; open: Finding[]; link: RecordedRun }
  | { type: 'plan_drafted'; folder: string; drafts: Draft[] }
  /** `signed` is the owner's approval of a revised brief that has no new draft to sign. */
  | { type: 'plan_approved'; signed?: string }
  | { type: 'plan_checkpoint'; slice: string; reason: string }
  | { type: 'plan_sent_back'; slice: string; question: string }
  | { type: 'plan_delayed'; delay: Suspension; unfinished?: Unfinished }
  | { type: 'plan_stopped'; reason: string; unfinished?: Unfinished }
  | { type: 'plan_continued'; answer?: string }
  | { type: 'plan_hurried' }
  | { type: 'plan_cancelled' }
  | { type: 'plan_accepted'; acceptance: Acceptance; link?: RecordedRun };

export interface Plan {
  id: string;
  request: string;
  /** What the request was first planned on. */
  base: string;
  /** With terms, it drafts one spec that has the plan's id, and is over once that is `filed` in the inbox. */
  terms?: DraftTerms;
  red: RedTests | null;
  /** The hash of that spec. */
  filed: string | null;
  phase: 'planning' | 'filed' | 'drafted' | 'running' | 'accepted' | 'rejected' | 'cancelled';
  /** What the owner is asked. Nothing goes on meanwhile. */
  waiting: { reason: string; checkpoint?: string } | null;
  proposal: Proposal | null;
  sha256: string | null;
  /** Verdicts on the present proposal. */
  verdicts: Partial<Record<BriefReview, Review['verdict']>>;
  open: Record<BriefReview, Finding[]>;
  /** Findings that have had a disposition, by `findingKey`. */
  disposed: string[];
  rejected: { answer: string; problems: string[] } | null;
  sentBack: { slice: string; question: string } | null;
  /** The proposal that the latest drafts were made from. */
  frozen: Proposal | null;
  folder: string | null;
  drafts: Draft[];
  draftings: number;
  checkpointsPassed: string[];
  answers: OwnerAnswer[];
  acceptance: Acceptance | null;
  runs: number;
  run: RunState;
  /** These count from when the owner last said to go on. */
  budget: { rounds: number; revisions: Disposition[][]; spent: Usage };
}

export function planSubject(id: string): string {
  return `plan:${id}`;
}

export function slicesOf(proposal: Proposal | null): Slice[] {
  return proposal?.brief?.slices ?? (proposal?.spec ? [{ spec: proposal.spec }] : []);
}

/** The open findings of both looks, with ids that cannot clash. */
export function openFindingsOf({ open }: Plan): Finding[] {
  return BRIEF_REVIEWS.flatMap((look) => open[look].map((finding) => ({ ...finding, id: `${look}:${finding.id}` })));
}

/** A fresh reviewer may use an old id for a new fault. */
export function findingKey({ id, claim }: Finding): string {
  return `${id} ${claim}`;
}
