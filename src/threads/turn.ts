import { knownSecrets } from '../agents/secrets.js';
import { findSecrets } from '../evidence/secret-scanner.js';
import { importOwnerCommit } from '../git/base.js';
import { ownerTip } from '../git/branches.js';
import { treeOf } from '../git/objects.js';
import type { Repository } from '../git/repository.js';
import type { Runtime } from '../jobs/runtime.js';
import { Refusal } from '../model/errors.js';
import { listed } from '../model/text.js';
import { isWork, type Thread, type TurnData, type Work } from '../model/thread.js';
import { openFindings } from '../review/verdict.js';
import type { Store } from '../store/store.js';
import { uncommittedOn } from './checkout.js';
import { knownThread, record } from './journal.js';
import { checkContent, seatToAct, toReassess, waitAfter } from './rules.js';

export type ThreadContext = Pick<Runtime, 'store' | 'repository' | 'config'>;

/** Takes a turn on the thread as the caller saw it, or refuses and stores nothing. */
export async function takeTurn(
  context: ThreadContext,
  thread: Thread,
  turn: Pick<TurnData, 'by' | 'input' | 'signed' | 'record'>,
): Promise<Thread> {
  const { repository, store } = context;
  const { by, input } = turn;
  const seat = seatToAct(thread, by, input);
  const work = isWork(input) ? await committedWork(repository, thread, by) : undefined;
  const changed =
    !!work &&
    (await treeOf(repository, work.commit)) !== (await treeOf(repository, thread.work?.commit ?? thread.base));
  checkContent(thread, by, input, changed);
  await refuseSecrets(context, input);
  if (input.review) await demandUnchanged(repository, thread, 'The reviewer may not change the artifact.');
  return publish(store, thread, { ...turn, seat, work });
}

/** One transaction, so of two processes that race for a turn, one wins whole and the other stores nothing. */
export function publish(store: Store, seen: Thread, turn: TurnData): Thread {
  const { name } = seen;
  const { review } = turn.input;
  const judged = review && { work: seen.work as Work, open: openFindings(review, toReassess(seen)) };
  return store.transaction(() => {
    demandCurrent(store, seen);
    const thread = record(store, name, { type: 'thread_turn', ...turn, ...judged });
    const waiting = waitAfter(thread);
    return waiting ? record(store, name, waiting) : thread;
  });
}

export function demandCurrent(store: Store, seen: Thread): void {
  const { turns, state, work } = knownThread(store, seen.name);
  if (turns.length === seen.turns.length && state === seen.state && work?.commit === seen.work?.commit) return;
  throw new Refusal(`Someone else acted on ${seen.name} first, so it is not your turn as you knew it.`, {
    fix: `Read what they did: relay thread show ${seen.name}`,
  });
}

/** The branch is still at the commit that was handed over, with nothing uncommitted on top. */
export async function demandUnchanged(repository: Repository, thread: Thread, rule: string): Promise<void> {
  const { branch, work, solo } = thread;
  if (solo) return;
  const [tip, uncommitted] = await Promise.all([
    artifactTip(repository, thread),
    uncommittedOn(repository, branch as string),
  ]);
  if (tip === work?.commit && uncommitted.length === 0) return;
  const change = tip === work?.commit ? `${listed(uncommitted)} changed` : `${branch} moved to ${tip}`;
  throw new Refusal(`${rule} Since ${work?.commit} was handed over, ${change}.`, {
    fix: 'Undo that, or have the producer hand it over: a reviewer gives the turn back with `--kind note --hand-back`.',
  });
}

export async function artifactTip(repository: Repository, { branch }: Thread): Promise<string | undefined> {
  return branch === null ? undefined : ownerTip(repository, branch);
}

async function committedWork(repository: Repository, thread: Thread, by: string): Promise<Work> {
  if (thread.solo) throw new Refusal(`${thread.name} belongs to \`relay review\`.`, { fix: 'Run that again.' });
  const uncommitted = await uncommittedOn(repository, thread.branch as string);
  if (uncommitted.length > 0)
    throw new Refusal(`The artifact has uncommitted changes: ${listed(uncommitted)}.`, {
      fix: 'Commit them, then take the turn again.',
    });
  const commit = await importOwnerCommit(repository, `refs/heads/${thread.branch}`);
  if (commit === thread.base)
    throw new Refusal(`Nothing is committed on ${thread.branch} since the thread began.`, {
      fix: 'Commit the work first.',
    });
  return { by, base: thread.base, commit };
}

/** The journal is append-only, so a secret in it could never be taken out. */
export async function refuseSecrets({ config }: Pick<ThreadContext, 'config'>, content: unknown): Promise<void> {
  const text = textsIn(content).join('\n');
  const [found] = await findSecrets('turn.txt', text);
  const known = (await knownSecrets(config)).some((secret) => text.includes(secret));
  if (found || known)
    throw new Refusal(`That holds a secret${found ? ` (${found.kind})` : ''}.`, { fix: 'Take it out, and try again.' });
}

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return value && typeof value === 'object' ? Object.values(value).flatMap(textsIn) : [];
}
