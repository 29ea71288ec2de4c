import type { Job, JobContext, JobState } from '../jobs/job.js';
import type { Runtime } from '../jobs/runtime.js';
import { StepRecord } from '../jobs/step-record.js';
import type { AgentConfig, Config } from '../model/config.js';
import { factsOf } from '../model/facts.js';
import { type Part, type Plan, type PlanEvent, planSubject, type Unfinished } from '../model/plan.js';
import { suspensionOf } from '../model/setback.js';
import { oneLine } from '../model/text.js';
import { totalUsage } from '../model/usage.js';
import { accept, type PlanSession, propose, proposerRole, reviewBrief } from './agents.js';
import { writeDrafts } from './drafts.js';
import { isCancelled, knownPlan, livePlans, record } from './journal.js';
import { nextStep, type PlanStep } from './next-step.js';
import { hasStep } from './program.js';
import { fileSingle } from './single.js';

export function planJobs(runtime: Runtime): Job[] {
  return livePlans(runtime.store).flatMap((plan) => (hasStep(runtime.store, plan) ? planJob(runtime, plan.id) : []));
}

/** A plan's steps, one run each. Each is journalled, so any process can go on from the last. */
export function planJob(runtime: Runtime, id: string, onStep?: (step: PlanStep) => void): Job {
  const { store, config } = runtime;
  const { limits } = config;
  return {
    subject: planSubject(id),
    state(): JobState | undefined {
      const plan = knownPlan(store, id);
      const cancelled = plan.phase === 'cancelled';
      return (cancelled ? plan.run.running : hasStep(store, plan)) ? { ...plan.run, cancelled, limits } : undefined;
    },
    async run(context): Promise<void> {
      const plan = knownPlan(store, id);
      const step = nextStep(plan, limits);
      onStep?.(step);
      if (step.to === 'draft') return (plan.terms ? fileSingle : writeDrafts)(runtime, plan);
      const event: PlanEvent =
        step.to === 'stop' ? { type: 'plan_stopped', reason: step.reason } : await take(runtime, context, plan, step);
      store.transaction(() => {
        if (isCancelled(store, id)) throw new Error(`${id} was cancelled.`);
        record(store, id, event);
      });
    },
    async record(setback, { agentRun }): Promise<void> {
      const plan = knownPlan(store, id);
      if (setback.cause === 'cancelled' && !plan.run.running) return;
      const unfinished = plan.run.running
        ? await sealRun(runtime, plan, { stopped: setback.reason, run: agentRun })
        : undefined;
      const reason = oneLine(setback.reason, 2000);
      if (setback.kind === 'give_up') record(store, id, { type: 'plan_stopped', reason, unfinished });
      else
        record(store, id, {
          type: 'plan_delayed',
          delay: suspensionOf(setback, reason),
          unfinished,
        });
    },
  };
}

type AgentStep = Extract<PlanStep, { to: 'propose' | 'review' | 'accept' }>;

async function take(runtime: Runtime, context: JobContext, seen: Plan, step: AgentStep): Promise<PlanEvent> {
  const { store, config } = runtime;
  const { id } = seen;
  const { agent, ...part } = partIn(config, seen, step);
  const plan = record(store, id, {
    type: 'plan_running',
    part: agent === 'none' ? undefined : { ...part, agent: factsOf(agent) },
  });
  const { evidence, sandboxId } = await StepRecord.open(runtime, 'plan', id, plan.runs);
  const session: PlanSession = {
    ...{ runtime, context, evidence, id: sandboxId },
    env: {
      RELAY_PLAN: id,
      RELAY_STEP: step.to === 'review' ? step.look : step.to,
      RELAY_ROUND: String(plan.budget.rounds + 1),
    },
    account: {
      spent: () => knownPlan(store, id).budget.spent,
      charge: (usage) => void record(store, id, { type: 'plan_spent', usage }),
    },
    seal: (details, commit) => sealRun(runtime, plan, details, commit),
  };
  if (step.to === 'review') return reviewBrief(session, plan, step.look);
  return step.to === 'accept' ? accept(session, plan) : propose(session, plan);
}

function partIn(config: Config, plan: Plan, step: AgentStep): Part & { agent: AgentConfig | 'none' } {
  if (step.to === 'review') return { role: 'reviewer', about: step.look, agent: config.reviewer };
  if (step.to === 'accept') return { role: 'acceptor', about: 'result', agent: config.acceptor };
  return { role: proposerRole(plan), about: 'plan', agent: config.planner };
}

/** Seals the latest run, however it ended, and gives its place in the chain if an agent had a part in it. */
async function sealRun(
  runtime: Runtime,
  { id, runs }: Plan,
  details: object,
  commit?: string,
): Promise<Unfinished | undefined> {
  const { store } = runtime;
  const subject = planSubject(id);
  const began = store.last({ subject, type: 'plan_running' });
  const part = began?.data.part;
  const sealed = await (await StepRecord.open(runtime, 'plan', id, runs)).seal(
    { role: part?.role, ...details },
    commit,
  );
  const usage = totalUsage(
    store.entries({ subject, type: 'plan_spent', after: began?.seq }).map(({ data }) => data.usage),
  );
  return part && { role: part.role, about: part.about, link: { agent: part.agent, record: sealed, usage } };
}
