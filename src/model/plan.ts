import { type Entry, eventOf, type JournalEvent } from './events.js';
import type { AgentFacts, Disposition, Finding, OwnerAnswer, PlanAnswer, Review, Slice, Usage } from './formats.js';
import { afterStart, afterSuspension, NOT_STARTED, type RunState, type Suspension } from './setback.js';
import { NO_USAGE, totalUsage } from './usage.js';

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

export type PlanEvent =
  | { type: 'plan_requested'; request: string; base: string }
  | { type: 'plan_running'; part?: Part & { agent: AgentFacts } }
  | { type: 'plan_spent'; usage: Usage }
  | {
      type: 'plan_proposed';
      role: 'planner' | 'resolver';
      proposal: Proposal;
      sha256: string;
      dispositions: Disposition[];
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
  phase: 'planning' | 'drafted' | 'running' | 'accepted' | 'rejected' | 'cancelled';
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

const FRESH_BUDGET: Plan['budget'] = { rounds: 0, revisions: [], spent: NO_USAGE };

export function planSubject(id: string): string {
  return `plan:${id}`;
}

export function foldPlan(id: string, entries: Entry[]): Plan | undefined {
  let plan: Plan | undefined;
  for (const entry of entries) {
    const event = eventOf(entry);
    if (event.type === 'plan_requested') plan = requested(id, event.request, event.base);
    else if (plan) Object.assign(plan, changeBy(plan, event, entry.at));
  }
  return plan;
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

function requested(id: string, request: string, base: string): Plan {
  const unset = {
    waiting: null,
    proposal: null,
    sha256: null,
    rejected: null,
    sentBack: null,
    frozen: null,
    folder: null,
    acceptance: null,
  };
  const empty = {
    verdicts: {},
    open: { brief: [], coverage: [] },
    disposed: [],
    drafts: [],
    checkpointsPassed: [],
    answers: [],
  };
  return {
    id,
    request,
    base,
    phase: 'planning',
    ...unset,
    ...empty,
    draftings: 0,
    runs: 0,
    run: NOT_STARTED,
    budget: FRESH_BUDGET,
  };
}

function changeBy(plan: Plan, event: JournalEvent, at: string): Partial<Plan> {
  const { budget } = plan;
  switch (event.type) {
    case 'plan_running':
      return { runs: plan.runs + 1, run: afterStart(plan.run) };
    case 'plan_delayed':
      return { run: afterSuspension(plan.run, event.delay) };
    case 'plan_hurried':
      return { run: NOT_STARTED };
    case 'plan_spent':
      return { budget: { ...budget, spent: totalUsage([budget.spent, event.usage]) } };
    case 'plan_proposed': {
      const { proposal, sha256, dispositions } = event;
      const stands = sha256 === plan.sha256 && BRIEF_REVIEWS.every((look) => plan.verdicts[look] === 'pass');
      const disposed = [...plan.disposed, ...openFindingsOf(plan).map(findingKey)];
      const revisions = [...budget.revisions, dispositions];
      return {
        proposal,
        sha256,
        verdicts: stands ? plan.verdicts : {},
        disposed,
        rejected: null,
        sentBack: null,
        run: NOT_STARTED,
        budget: { ...budget, revisions },
      };
    }
    case 'plan_rejected':
      return { rejected: { answer: event.answer, problems: event.problems }, run: NOT_STARTED };
    case 'plan_reviewed': {
      const rounds = budget.rounds + (event.look === BRIEF_REVIEWS.at(-1) ? 1 : 0);
      const verdicts = { ...plan.verdicts, [event.look]: event.verdict };
      return {
        verdicts,
        open: { ...plan.open, [event.look]: event.open },
        run: NOT_STARTED,
        budget: { ...budget, rounds },
      };
    }
    case 'plan_drafted':
      return {
        phase: 'drafted',
        frozen: plan.proposal,
        folder: event.folder,
        drafts: event.drafts,
        draftings: plan.draftings + 1,
        run: NOT_STARTED,
      };
    case 'plan_approved':
      return { phase: 'running', budget: FRESH_BUDGET };
    case 'plan_checkpoint':
      return { waiting: { reason: event.reason, checkpoint: event.slice } };
    case 'plan_sent_back':
      return { phase: 'planning', sentBack: { slice: event.slice, question: event.question }, verdicts: {} };
    case 'plan_stopped':
      return { waiting: plan.phase === 'cancelled' ? null : { reason: event.reason }, run: NOT_STARTED };
    case 'plan_continued':
      return continued(plan, event.answer, at);
    case 'plan_cancelled':
      return { phase: 'cancelled', waiting: null, run: { ...plan.run, suspension: null } };
    case 'plan_accepted':
      return {
        phase: event.acceptance.verdict === 'pass' ? 'accepted' : 'rejected',
        acceptance: event.acceptance,
        run: NOT_STARTED,
      };
    default:
      // The seals of its records share the subject.
      return {};
  }
}

function continued(
  { waiting, answers, checkpointsPassed, phase }: Plan,
  answer: string | undefined,
  at: string,
): Partial<Plan> {
  return {
    // A rejected program is judged again, on whatever has been merged since.
    phase: phase === 'rejected' ? 'running' : phase,
    waiting: null,
    rejected: null,
    budget: FRESH_BUDGET,
    answers: answer ? [...answers, { question: waiting?.reason ?? 'Nothing was asked.', answer, at }] : answers,
    checkpointsPassed: waiting?.checkpoint ? [...checkpointsPassed, waiting.checkpoint] : checkpointsPassed,
  };
}
