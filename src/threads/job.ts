import { importOwnerCommit } from '../git/base.js';
import { moveOwnerBranch } from '../git/branches.js';
import { commitTree, treeOf } from '../git/objects.js';
import type { Job, JobState } from '../jobs/job.js';
import type { Runtime } from '../jobs/runtime.js';
import { askAfresh, reviewAfresh, type Session } from '../jobs/session.js';
import { StepRecord } from '../jobs/step-record.js';
import type { AgentConfig, Config } from '../model/config.js';
import { InputError, Refusal } from '../model/errors.js';
import type { TurnInput, WorkerAnswer } from '../model/formats.js';
import { suspensionOf } from '../model/setback.js';
import { oneLine } from '../model/text.js';
import { isDriven, type Party, type Thread, threadSubject, type Work } from '../model/thread.js';
import { orThrow, parseFormat } from '../model/validate.js';
import { knownThread, openThreads, record } from './journal.js';
import { producerPrompt, subjectOf } from './prompts.js';
import { checkContent } from './rules.js';
import { artifactTip, demandCurrent, publish, takeTurn } from './turn.js';

export function reviewerOf({ reviewer }: Config): AgentConfig {
  if (reviewer !== 'none') return reviewer;
  throw new InputError('This needs a reviewer, and relay.yaml says `reviewer: none`.', {
    fix: 'Name one there, such as `reviewer: { agent: claude }`.',
  });
}

/** `relay review` drives its own threads. */
export function threadJobs(runtime: Runtime): Job[] {
  return openThreads(runtime.store).flatMap((thread) =>
    isDriven(thread) && !thread.solo ? threadJob(runtime, thread.name) : [],
  );
}

/** The turns of a thread's driven seats, one run each. An agent that fails leaves the thread to the owner. */
export function threadJob(runtime: Runtime, name: string): Job {
  const { store, config } = runtime;
  return {
    subject: threadSubject(name),
    state(): JobState | undefined {
      const thread = knownThread(store, name);
      return isDriven(thread) ? { ...thread.run, limits: config.limits } : undefined;
    },
    async run(context): Promise<void> {
      const thread = record(store, name, { type: 'thread_driving' });
      const step = await StepRecord.open(runtime, 'thread', name, thread.runs);
      const session: Session = {
        ...{ runtime, context, id: step.sandboxId, evidence: step.evidence },
        env: { RELAY_THREAD: name, RELAY_ROUND: String(thread.turns.filter(({ input }) => input.review).length + 1) },
        account: {
          spent: () => knownThread(store, name).spent,
          charge: (usage) => void record(store, name, { type: 'thread_spent', usage }),
        },
      };
      const by = (thread.seats[thread.next] as Party).name;
      await (thread.next === 'reviewer' ? review : produce)(session, step, thread, by);
    },
    async record(setback, { agentRun }): Promise<void> {
      const { runs, next } = knownThread(store, name);
      await (await StepRecord.open(runtime, 'thread', name, runs)).seal({
        role: next,
        stopped: setback.reason,
        run: agentRun,
      });
      const reason = oneLine(setback.reason, 1000);
      store.transaction(() => {
        const thread = knownThread(store, name);
        // Another party may have taken a turn meanwhile.
        if (!isDriven(thread) || !thread.run.running) return;
        if (setback.kind !== 'give_up')
          record(store, name, {
            type: 'thread_delayed',
            delay: suspensionOf(setback, reason),
          });
        else if (!thread.solo)
          record(store, name, {
            type: 'thread_waiting',
            state: 'escalated',
            reason: `The ${next}'s agent could not take its turn. ${reason}`,
          });
      });
    },
  };
}

async function review(session: Session, step: StepRecord, thread: Thread, by: string): Promise<Thread> {
  const { repository, config, store } = session.runtime;
  const { base, commit } = thread.work as Work;
  const result = await reviewAfresh(session, base, {
    agent: reviewerOf(config),
    subject: await subjectOf(repository, thread),
  });
  const sealed = await step.seal({ role: 'reviewer', review: result }, commit);
  if (!result.answer) throw new Refusal(`No review could be had: ${result.problems.join('; ')}`);
  return publish(store, thread, {
    by,
    seat: 'reviewer',
    input: { kind: 'review', review: result.answer },
    reproductions: result.reproductions,
    record: sealed,
  });
}

async function produce(session: Session, step: StepRecord, thread: Thread, by: string): Promise<Thread> {
  const { runtime } = session;
  const { repository, config } = runtime;
  const { base, goal } = thread;
  const tip = await artifactTip(repository, thread);
  const start = tip ? await importOwnerCommit(repository, tip) : base;
  const { run, answer, tree } = await askAfresh(session, base, start, {
    agent: config.worker,
    role: 'worker',
    prompt: producerPrompt(thread),
  });
  const changed = tree !== undefined && tree !== (await treeOf(repository, start));
  const commit = changed ? await commitTree(repository, { tree, parents: [start], message: oneLine(goal, 72) }) : start;
  const sealed = await step.seal({ role: 'producer', run }, commit);
  if (run.ending !== 'finished') throw new Refusal(run.detail);

  const input = turnFrom(
    thread,
    answer?.trim() ? orThrow(parseFormat('worker-answer', answer), 'Its answer') : { status: 'done' },
  );
  if (input.kind === 'fix') {
    checkContent(thread, by, input, commit !== thread.work?.commit);
    demandCurrent(runtime.store, thread);
    await moveOwnerBranch(repository, { branch: thread.branch as string, from: tip, to: commit });
  }
  return takeTurn(runtime, thread, { by, input, record: sealed });
}

function turnFrom({ done }: Thread, { status, question, summary, dispositions }: WorkerAnswer): TurnInput {
  if (status === 'blocked') return { kind: 'question', text: question?.trim() || 'It gave no question.' };
  return {
    kind: 'fix',
    text: summary?.trim() || 'The agent gave no summary.',
    dispositions,
    verified: { skipped: ['Relay ran no tests on this commit. What the agent ran is in its transcript.'] },
    next: { task: 'Review the commit.', acceptance: done },
  };
}
