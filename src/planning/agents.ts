import { currentBase } from '../delivery/base.js';
import { diffText } from '../git/diff.js';
import { commitTree, editTree } from '../git/objects.js';
import { testCommit } from '../grading/tip.js';
import { benchOf } from '../jobs/runtime.js';
import { askAfresh, prepare, reviewAfresh, type Session } from '../jobs/session.js';
import { Refusal } from '../model/errors.js';
import type { Review, ReviewAnswer } from '../model/formats.js';
import type { Acceptance, BriefReview, Plan, PlanEvent, Proposal, Unfinished } from '../model/plan.js';
import { describeFinding } from '../model/spec-text.js';
import { BRIEF_FILE, briefText } from './brief.js';
import { mergedSlices } from './program.js';
import { acceptanceBrief, CRITERIA, plannerPrompt, reviewerBrief, singlePrompt } from './prompts.js';
import { readProposal } from './proposal.js';
import { readSingle } from './single.js';

export interface PlanSession extends Session {
  /** Seals the run's record. Gives the agent's place in the chain, if one ran. */
  seal(details: object, commit: string): Promise<Unfinished | undefined>;
}

export function proposerRole({ proposal, sentBack }: Plan): 'planner' | 'resolver' {
  return proposal && !sentBack ? 'resolver' : 'planner';
}

export async function propose(session: PlanSession, plan: Plan): Promise<PlanEvent> {
  const { config, store } = session.runtime;
  const role = proposerRole(plan);
  const { commit } = await currentBase(session.runtime);
  const { terms } = plan;
  const prompt = terms
    ? singlePrompt(plan, terms, config.policy)
    : plannerPrompt(plan, config.policy, mergedSlices(store, plan));
  const { run, answer } = await askAfresh(session, commit, commit, { agent: config.planner, role: 'planner', prompt });
  const read =
    run.ending === 'finished' &&
    (terms
      ? await readSingle(session, { ...plan, terms }, answer, commit)
      : readProposal(answer, plan, (id) => store.spec(id)?.state));
  const { link } = (await session.seal({ run }, commit)) as Unfinished;
  if (!read) throw new Refusal(`The planner did not finish. ${run.detail}`);

  if (read.ok && 'question' in read.value) throw new Refusal(`The planner asks: ${read.value.question}`);
  if (read.ok && 'proposal' in read.value) return { type: 'plan_proposed', role, ...read.value, link };
  const problems = read.ok ? [] : read.problems;
  if (plan.rejected) throw new Refusal(`The planner gave no acceptable answer: ${problems.join('; ')}.`);
  return { type: 'plan_rejected', role, answer: answer ?? '', problems, link };
}

/** The brief is reviewed as a change that adds it, so that a finding can name its line. */
export async function reviewBrief(session: PlanSession, plan: Plan, look: BriefReview): Promise<PlanEvent> {
  const { repository, config } = session.runtime;
  if (config.reviewer === 'none') {
    throw new Refusal('A brief needs its reviewer, and relay.yaml has none.', {
      fix: 'Name one there, such as `reviewer: { agent: claude }`.',
    });
  }
  const { commit: base } = await currentBase(session.runtime);
  const path = [config.policy.folder, BRIEF_FILE].filter(Boolean).join('/');
  const tree = await editTree(repository, base, [{ path, content: briefText(plan.proposal as Proposal) }]);
  const candidate = await commitTree(repository, { tree, parents: [base], message: `The brief of ${plan.id}` });
  const subject = {
    brief: reviewerBrief(plan, look),
    sha256: plan.sha256 as string,
    criteria: CRITERIA[look].length,
    base,
    candidate,
    diff: await diffText(repository, base, candidate),
    earlier: plan.open[look],
    prose: true as const,
    waived: [],
  };
  const review = await reviewAfresh(session, base, { agent: config.reviewer, subject });
  const { link } = (await session.seal({ look, review }, candidate)) as Unfinished;
  answerOf(review, 'reviewer');
  return { type: 'plan_reviewed', look, verdict: review.verdict, open: review.open, link };
}

export async function accept(session: PlanSession, plan: Plan): Promise<PlanEvent> {
  const { runtime, context } = session;
  const agent = runtime.config.acceptor;
  const { commit } = await currentBase(runtime);
  const place = { evidence: session.evidence.within('tests'), id: `${session.id}-tests`, signal: context.signal };
  const tests = await testCommit({ bench: benchOf(runtime), prepared: await prepare(session, commit), ...place });
  // A review can veto the tests, never overrule them.
  const acceptance = (vetoed: boolean, risks: string[]): Acceptance => ({
    verdict: tests.passed && !vetoed ? 'pass' : 'fail',
    commit,
    tests: tests.reason,
    risks,
  });
  if (agent === 'none') {
    await session.seal({ tests }, commit);
    return {
      type: 'plan_accepted',
      acceptance: acceptance(false, ['relay.yaml names no acceptor, so only the tests judged the result.']),
    };
  }

  context.demandUnpaused();
  const subject = {
    brief: acceptanceBrief(plan, tests.reason),
    sha256: plan.sha256 as string,
    criteria: (plan.frozen as Proposal).done.length,
    base: plan.base,
    candidate: commit,
    diff: await diffText(runtime.repository, plan.base, commit),
    earlier: [],
    waived: [],
  };
  const review = await reviewAfresh(session, commit, { agent, role: 'acceptor', subject });
  const { link } = (await session.seal({ tests, review }, commit)) as Unfinished;
  const { limitations = [], criteria } = answerOf(review, 'acceptor');
  const unmet = criteria
    .filter(({ met }) => !met)
    .map(({ index, evidence }) => `Criterion ${index} is not met: ${evidence}`);
  const risks = [...unmet, ...review.open.map(describeFinding), ...limitations];
  return { type: 'plan_accepted', acceptance: acceptance(review.verdict !== 'pass', risks), link };
}

function answerOf({ answer, problems }: Review, role: string): ReviewAnswer {
  if (!answer) throw new Refusal(`The ${role} gave no acceptable answer: ${problems.join('; ')}`);
  if (answer.verdict !== 'blocked') return answer;
  throw new Refusal(`The ${role} needs the owner: ${answer.limitations?.join(' ') || 'It gave no reason.'}`);
}
