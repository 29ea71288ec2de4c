import { delayAfter, FailedRun } from '../attempt/delays.js';
import { Errand, underLease } from '../attempt/errand.js';
import { whileWanted } from '../attempt/errand-watch.js';
import { importOwnerCommit } from '../git/base.js';
import { moveOwnerBranch } from '../git/branches.js';
import { commitTree, treeOf } from '../git/objects.js';
import type { Runtime } from '../jobs/runtime.js';
import type { AgentConfig, Config } from '../model/config.js';
import { pendingDelay, soonestEnd } from '../model/delay.js';
import { explain, InputError, Refusal } from '../model/errors.js';
import type { TurnInput, WorkerAnswer } from '../model/formats.js';
import { oneLine } from '../model/text.js';
import { isClosed, type Party, type Thread, type ThreadEvent, threadSubject, type Work } from '../model/thread.js';
import { orThrow, parseFormat } from '../model/validate.js';
import { knownThread, openThreads, record } from './journal.js';
import { producerPrompt, subjectOf } from './prompts.js';
import { checkContent } from './rules.js';
import { artifactTip, demandCurrent, publish, takeTurn } from './turn.js';

/** Whether it is the turn of a seat that Relay drives. Work that has passed is left as it is. */
export function isDriven({ state, seats, next, pass }: Thread): boolean {
  return state === 'open' && seats[next]?.driven === true && !pass;
}

/** Whether that turn can be taken now. */
export function isDue(thread: Thread): boolean {
  return isDriven(thread) && !pendingDelay(thread.delays, Date.now());
}

export function reviewerOf({ reviewer }: Config): AgentConfig {
  if (reviewer !== 'none') return reviewer;
  throw new InputError('This needs a reviewer, and relay.yaml says `reviewer: none`.', {
    fix: 'Name one there, such as `reviewer: { agent: claude }`.',
  });
}

/** Gives the time at which a delayed thread can go on. `relay review` drives its own threads. */
export async function tendThreads(
  runtime: Runtime,
  signal: AbortSignal,
  halted: () => boolean,
): Promise<number | undefined> {
  const start = Date.now();
  const due = openThreads(runtime.store).filter((thread) => isDriven(thread) && !thread.solo);
  for (const { name } of due) await driveThread(runtime, name, signal, halted);
  return soonestEnd(
    due.map(({ name }) => knownThread(runtime.store, name).delays),
    start,
  );
}

/** Takes the driven seats' turns until a person's is next. An agent that fails leaves the thread to the owner. */
export async function driveThread(
  runtime: Runtime,
  name: string,
  signal: AbortSignal,
  halted?: () => boolean,
): Promise<void> {
  const { store, config } = runtime;
  await underLease(runtime, threadSubject(name), async () => {
    for (
      let thread = knownThread(store, name);
      isDue(thread) && !signal.aborted && !halted?.();
      thread = knownThread(store, name)
    ) {
      try {
        if (thread.tries > config.limits.interruptions) throw new Refusal(`It was interrupted ${thread.tries} times.`);
        const { pass, seats } = await driveTurn(runtime, thread, signal);
        const message = `The work has passed its review. Close it: relay thread close ${name} --as owner`;
        const notice = { event: 'passed', about: name, message } as const;
        if (pass && seats.producer?.driven) store.append(threadSubject(name), 'owner_told', {}, notice);
      } catch (error) {
        if (signal.aborted) continue;
        store.transaction(() => {
          const now = knownThread(store, name);
          if (now.turns.length === thread.turns.length && isDriven(now))
            record(store, name, setback(config, thread, error));
        });
      }
    }
  });
}

function setback({ limits }: Config, { delays, next }: Thread, error: unknown): ThreadEvent {
  const delay = delayAfter(error, delays, limits);
  if (delay) return { type: 'thread_delayed', delay };
  const reason = `The ${next}'s agent could not take its turn. ${oneLine(explain(error), 1000)}`;
  return { type: 'thread_waiting', state: 'escalated', reason };
}

export async function driveTurn(runtime: Runtime, seen: Thread, outer: AbortSignal): Promise<Thread> {
  const { store } = runtime;
  const { name } = seen;
  const thread = record(store, name, { type: 'thread_driving' });
  const account = {
    spent: () => knownThread(store, name).spent,
    charge: (usage: Thread['spent']) => void record(store, name, { type: 'thread_spent', usage }),
  };
  const env = { RELAY_THREAD: name, RELAY_ROUND: String(thread.turns.filter(({ input }) => input.review).length + 1) };
  const withdrawn = (): string | undefined =>
    isClosed(knownThread(store, name)) ? `The thread ${name} was closed.` : undefined;
  return whileWanted(runtime, { subject: threadSubject(name), withdrawn }, outer, async (signal) => {
    const errand = await Errand.begin(runtime, { kind: 'thread', name, number: thread.runs, account, env, signal });
    const by = (thread.seats[thread.next] as Party).name;
    return thread.next === 'reviewer' ? review(runtime, errand, thread, by) : produce(runtime, errand, thread, by);
  });
}

async function review(runtime: Runtime, errand: Errand, thread: Thread, by: string): Promise<Thread> {
  const { base, commit } = thread.work as Work;
  const subject = await subjectOf(runtime.repository, thread);
  const result = await errand.review(reviewerOf(runtime.config), 'reviewer', subject, base);
  const sealed = await errand.seal({ role: 'reviewer', review: result }, commit);
  if (!result.answer) throw new FailedRun(`No review could be had: ${result.problems.join('; ')}`, result.runs.at(-1));
  return publish(runtime.store, thread, {
    by,
    seat: 'reviewer',
    input: { kind: 'review', review: result.answer },
    record: sealed,
  });
}

async function produce(runtime: Runtime, errand: Errand, thread: Thread, by: string): Promise<Thread> {
  const { repository, config } = runtime;
  const { base, goal } = thread;
  const tip = await artifactTip(repository, thread);
  const start = tip ? await importOwnerCommit(repository, tip) : base;
  const { run, answer, tree } = await errand.ask({
    agent: config.worker,
    role: 'worker',
    base,
    commit: start,
    prompt: producerPrompt(thread),
  });
  const changed = tree !== undefined && tree !== (await treeOf(repository, start));
  const commit = changed ? await commitTree(repository, { tree, parents: [start], message: oneLine(goal, 72) }) : start;
  const sealed = await errand.seal({ role: 'producer', run }, commit);
  if (run.ending !== 'finished') throw new FailedRun(run.detail, run);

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
