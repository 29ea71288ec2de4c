import { isAncestor } from '../git/base.js';
import { treeOf } from '../git/objects.js';
import { ifLeaseFree } from '../jobs/lease.js';
import { runJob } from '../jobs/run-job.js';
import type { Runtime } from '../jobs/runtime.js';
import { errorFor } from '../jobs/stop.js';
import { InputError, Refusal } from '../model/errors.js';
import { type Thread, threadSubject, type Work } from '../model/thread.js';
import type { Checkout } from './checkout.js';
import { claimsIn } from './claims.js';
import { abandonThread, approveThread } from './close.js';
import { type Choice, type Frozen, freeze } from './freeze.js';
import { reviewerOf, threadJob } from './job.js';
import { knownThread, openThreads, record, threadNames } from './journal.js';
import { openThread } from './seats.js';
import { demandCurrent, refuseSecrets } from './turn.js';

export interface ReviewRequest extends Choice {
  goal?: string;
  done?: string[];
  feedback?: string;
  /** Gives up the branch's open thread. */
  afresh?: boolean;
}

const AUTHOR = 'author';
const REVIEWER = 'relay-reviewer';
const ANY_GOAL = 'No goal was stated. Judge the work by what it evidently sets out to do.';
const ANY_DONE = ['The work achieves its goal, completely and correctly.'];

/** Freezes a subject and has it reviewed, as the next round of the branch's open thread. A clean pass closes that. */
export async function reviewOnce(
  runtime: Runtime,
  checkout: Checkout,
  request: ReviewRequest,
  signal: AbortSignal,
): Promise<Thread> {
  const { repository, store, config } = runtime;
  reviewerOf(config);
  await refuseSecrets(runtime, [request.goal, request.done, request.feedback]);
  const frozen = await freeze(repository, checkout, request);
  const open = openThreads(store).find(({ solo, branch }) => solo && branch === checkout.branch);
  const earlier = request.afresh ? undefined : open;
  if (earlier) checkContinuable(earlier, request);
  const work = await workOf(runtime, frozen, earlier, request);
  if (open && !earlier) abandonThread(runtime, open, AUTHOR);

  const seen = earlier ?? start(runtime, checkout, request, work.base);
  const { name } = seen;
  const busy = new Refusal(`Another review of this branch is under way, in ${name}.`, { fix: 'Wait for it to end.' });
  const handOver = async (): Promise<Thread> =>
    store.transaction(() => {
      demandCurrent(store, seen);
      return record(store, name, { type: 'thread_frozen', work });
    });
  if (!(await ifLeaseFree(runtime, threadSubject(name), handOver))) throw busy;

  const options = { signal, askedAt: store.head().seq };
  let outcome: Awaited<ReturnType<typeof runJob>>;
  // Someone is waiting at a terminal, so only their own Ctrl-Z is waited out.
  do outcome = await runJob(runtime, threadJob(runtime, name), options);
  while (typeof outcome === 'object' && outcome.cause === 'shutdown' && !signal.aborted);
  const thread = knownThread(store, name);
  if (thread.state === 'abandoned') throw new Refusal(`The thread ${name} was closed.`);
  if (signal.aborted && outcome !== 'done') throw new Refusal('Interrupted.', { fix: 'Run the command again.' });
  if (typeof outcome === 'object') throw errorFor(outcome);
  if (!outcome || thread.work?.commit !== work.commit) throw busy;
  return thread.pass && thread.state === 'open' ? approveThread(runtime, thread, AUTHOR) : thread;
}

function checkContinuable(
  { name, state, reason, ...thread }: Thread,
  { goal = thread.goal, done = thread.done }: ReviewRequest,
): void {
  if (JSON.stringify([goal, done]) !== JSON.stringify([thread.goal, thread.done]))
    throw new InputError(`This branch's open thread, ${name}, has another goal.`, {
      fix: 'Add --new to start afresh.',
    });
  // Concerns may be mended. A question or a spent cap needs an answer.
  if (state !== 'open' && !thread.pass)
    throw new Refusal(`${name} waits for the owner. ${reason}`, {
      fix: `\`relay thread show ${name}\` says how to decide.`,
    });
}

async function workOf(
  { repository }: Runtime,
  frozen: Frozen,
  earlier: Thread | undefined,
  { feedback }: ReviewRequest,
): Promise<Work> {
  const { commit, paths, uncommitted } = frozen;
  // Fixes that were committed meanwhile are still part of what is under review.
  const carried =
    uncommitted && !paths && earlier?.work && (await isAncestor(repository, earlier.work.base, frozen.base));
  const base = carried ? (earlier.work as Work).base : frozen.base;
  if (!paths && !feedback && (await treeOf(repository, base)) === (await treeOf(repository, commit))) {
    throw new InputError('There is no change to review.', {
      fix: 'Name a range or a path, such as `relay review main..HEAD`.',
    });
  }
  const claimed = earlier?.turns.flatMap(({ work }) => work?.claims ?? []).length ?? 0;
  return {
    by: AUTHOR,
    base,
    commit,
    paths,
    claims: feedback === undefined ? undefined : claimsIn(feedback, claimed + 1),
  };
}

function start({ store, config }: Runtime, { top, branch }: Checkout, request: ReviewRequest, base: string): Thread {
  const { goal = ANY_GOAL, done = ANY_DONE } = request;
  const taken = new Set(threadNames(store));
  let number = 1;
  while (taken.has(`review-${number}`)) number += 1;
  const seats = { producer: { name: AUTHOR, driven: false }, reviewer: { name: REVIEWER, driven: true } };
  const max_rounds = config.limits.reviewRounds;
  return openThread(store, `review-${number}`, {
    goal,
    done,
    branch,
    worktree: top,
    base,
    max_rounds,
    solo: true,
    seats,
  });
}
