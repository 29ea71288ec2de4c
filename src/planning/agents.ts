import { FailedRun } from '../attempt/delays.js';
import type { Errand } from '../attempt/errand.js';
import { factsOf } from '../attempt/launch.js';
import { currentBase } from '../delivery/base.js';
import { diffText } from '../git/diff.js';
import { commitTree, editTree } from '../git/objects.js';
import { testCommit } from '../grading/tip.js';
import { benchOf, type Runtime } from '../jobs/runtime.js';
import type { AgentConfig } from '../model/config.js';
import { Refusal } from '../model/errors.js';
import type { AgentRun, Review, ReviewAnswer } from '../model/formats.js';
import type { Link, Look, Plan, PlanEvent, Proposal, Unfinished } from '../model/plan.js';
import { describeFinding } from '../model/spec-text.js';
import { totalUsage } from '../model/usage.js';
import { BRIEF_FILE, briefText } from './brief.js';
import { mergedSlices } from './program.js';
import { acceptanceBrief, CRITERIA, lookBrief, plannerPrompt } from './prompts.js';
import { readProposal } from './proposal.js';

/** Carries the agent's part to the chain. A run that was cut short has none. */
export class UndoneStep extends FailedRun {
  constructor(
    message: string,
    readonly unfinished: Unfinished,
    run?: AgentRun,
  ) {
    super(message, run);
  }
}

export async function propose(runtime: Runtime, errand: Errand, plan: Plan): Promise<PlanEvent> {
  const { config, store } = runtime;
  const role = plan.proposal && !plan.sentBack ? 'resolver' : 'planner';
  const { commit } = await currentBase(runtime);
  const prompt = plannerPrompt(plan, config.policy, mergedSlices(store, plan));
  const { run, answer } = await errand.ask({ agent: config.planner, role: 'planner', base: commit, commit, prompt });
  const link = await sealed(errand, config.planner, [run], { role, run }, commit);
  const unfinished: Unfinished = { role, about: 'plan', link };
  if (run.ending !== 'finished') throw new UndoneStep(`The planner did not finish. ${run.detail}`, unfinished, run);

  const read = readProposal(answer, plan, (id) => store.spec(id)?.state);
  if (read.ok && 'question' in read.value)
    return { type: 'plan_stopped', reason: `The planner asks: ${read.value.question}`, unfinished };
  if (read.ok && 'proposal' in read.value) return { type: 'plan_proposed', role, ...read.value, link };
  const problems = read.ok ? [] : read.problems;
  if (plan.rejected) throw new UndoneStep(`The planner gave no acceptable answer: ${problems.join('; ')}.`, unfinished);
  return { type: 'plan_rejected', role, answer: answer ?? '', problems, link };
}

/** The brief is reviewed as a change that adds it, so that a finding can name its line. */
export async function reviewBrief(runtime: Runtime, errand: Errand, plan: Plan, look: Look): Promise<PlanEvent> {
  const { repository, config } = runtime;
  const agent = named(config.reviewer, 'reviewer');
  const { commit: base } = await currentBase(runtime);
  const path = [config.policy.folder, BRIEF_FILE].filter(Boolean).join('/');
  const tree = await editTree(repository, base, [{ path, content: briefText(plan.proposal as Proposal) }]);
  const candidate = await commitTree(repository, { tree, parents: [base], message: `The brief of ${plan.id}` });
  const review = await errand.review(agent, 'reviewer', {
    brief: lookBrief(plan, look),
    sha256: plan.sha256 as string,
    criteria: CRITERIA[look].length,
    base,
    candidate,
    diff: await diffText(repository, base, candidate),
    earlier: plan.open[look],
    waived: [],
  });
  const link = await sealed(errand, agent, review.runs, { role: 'reviewer', look, review }, candidate);
  answerOf(review, { role: 'reviewer', about: look, link });
  return { type: 'plan_reviewed', look, verdict: review.verdict, open: review.open, link };
}

export async function accept(runtime: Runtime, errand: Errand, plan: Plan, signal: AbortSignal): Promise<PlanEvent> {
  const agent = named(runtime.config.acceptor, 'acceptor');
  const { commit } = await currentBase(runtime);
  const place = { evidence: errand.evidence.within('tests'), id: `${errand.sandboxId}-tests`, signal };
  const tests = await testCommit({ bench: benchOf(runtime), prepared: await errand.prepared(commit), ...place });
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
  const review = await errand.review(agent, 'acceptor', subject, commit);
  const link = await sealed(errand, agent, review.runs, { role: 'acceptor', tests, review }, commit);
  const { limitations = [], criteria } = answerOf(review, { role: 'acceptor', about: 'result', link });
  const unmet = criteria
    .filter(({ met }) => !met)
    .map(({ index, evidence }) => `Criterion ${index} is not met: ${evidence}`);
  const risks = [...unmet, ...review.open.map(describeFinding), ...limitations];
  // A review can veto the tests, never overrule them.
  const verdict = tests.passed && review.verdict === 'pass' ? 'pass' : 'fail';
  return { type: 'plan_accepted', acceptance: { verdict, commit, tests: tests.reason, risks }, link };
}

function answerOf({ answer, problems, runs }: Review, unfinished: Unfinished): ReviewAnswer {
  const { role } = unfinished;
  if (!answer)
    throw new UndoneStep(`The ${role} gave no acceptable answer: ${problems.join('; ')}`, unfinished, runs.at(-1));
  if (answer.verdict === 'blocked')
    throw new UndoneStep(
      `The ${role} needs the owner: ${answer.limitations?.join(' ') || 'It gave no reason.'}`,
      unfinished,
    );
  return answer;
}

function named(agent: AgentConfig | 'none', role: string): AgentConfig {
  if (agent !== 'none') return agent;
  throw new Refusal(`A brief needs its ${role}, and relay.yaml has none.`, {
    fix: `Name one there, such as \`${role}: { agent: claude }\`.`,
  });
}

async function sealed(
  errand: Errand,
  agent: AgentConfig,
  runs: AgentRun[],
  details: object,
  commit: string,
): Promise<Link> {
  return {
    agent: factsOf(agent),
    record: await errand.seal(details, commit),
    usage: totalUsage(runs.map(({ usage }) => usage)),
  };
}
