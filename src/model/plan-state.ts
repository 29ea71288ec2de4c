import { type Entry, eventOf, type JournalEvent } from './events.js';
import { BRIEF_REVIEWS, findingKey, openFindingsOf, type Plan } from './plan.js';
import { afterStart, afterSuspension, NOT_STARTED } from './setback.js';
import { NO_USAGE, totalUsage } from './usage.js';

const FRESH_BUDGET: Plan['budget'] = { rounds: 0, revisions: [], spent: NO_USAGE };

export function foldPlan(id: string, entries: Entry[]): Plan | undefined {
  let plan: Plan | undefined;
  for (const entry of entries) {
    const event = eventOf(entry);
    if (event.type === 'plan_requested') plan = { ...requested(id, event.request, event.base), terms: event.terms };
    else if (plan) Object.assign(plan, changeBy(plan, event, entry.at));
  }
  return plan;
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
    red: null,
    filed: null,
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
        red: event.red ?? null,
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
    case 'plan_filed':
      return { phase: 'filed', filed: event.sha256, run: NOT_STARTED };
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
