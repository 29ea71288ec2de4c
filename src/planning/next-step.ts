import type { Limits } from '../model/config.js';
import { BRIEF_REVIEWS, type BriefReview, findingKey, openFindingsOf, type Plan } from '../model/plan.js';
import { describeFinding } from '../model/spec-text.js';
import { counted, listed } from '../model/text.js';
import { contestedBlockers } from '../review/dispositions.js';

export type PlanStep =
  | { to: 'propose' }
  | { to: 'draft' }
  | { to: 'accept' }
  | { to: 'review'; look: BriefReview }
  | { to: 'stop'; reason: string };

/** What a plan does next. A brief leaves planning only with a pass from both looks, and a disposition for every finding. */
export function nextStep(plan: Plan, { reviewRounds }: Pick<Limits, 'reviewRounds'>): PlanStep {
  const { proposal, verdicts, budget } = plan;
  if (plan.phase !== 'planning') return { to: 'accept' };
  if (!proposal || plan.sentBack) return { to: 'propose' };
  if (!proposal.brief) return { to: 'draft' };
  const open = openFindingsOf(plan);
  const capped = budget.rounds >= reviewRounds;
  const stop = (reason: string, findings = open): PlanStep => ({
    to: 'stop',
    reason: `${reason} ${listed(findings.map(describeFinding), 3)}`,
  });

  const look = BRIEF_REVIEWS.find((one) => !verdicts[one]);
  if (look)
    return capped
      ? stop(`The brief changed again after its ${counted(budget.rounds, 'round')} of review, for`)
      : { to: 'review', look };
  if (BRIEF_REVIEWS.every((one) => verdicts[one] === 'pass'))
    return { to: open.every((finding) => plan.disposed.includes(findingKey(finding))) ? 'draft' : 'propose' };
  const contested = contestedBlockers(open, budget.revisions);
  if (contested.length > 0) return stop('The planner has twice declined', contested);
  return capped ? stop(`After ${counted(budget.rounds, 'round')} the reviewer still finds`) : { to: 'propose' };
}
