import { join } from 'node:path';
import { baseAt } from '../delivery/base.js';
import { acceptedTips, HistoryRewritten } from '../delivery/known-tips.js';
import { ownerTip } from '../git/branches.js';
import { ownerOf } from '../git/repository.js';
import { explain, NotYet } from '../model/errors.js';
import type { SpecRecord } from '../model/spec-record.js';
import { parseStep } from '../model/steps.js';
import { fingerprint } from '../store/fingerprints.js';
import { advance, type Progress } from './advance.js';
import type { Landing } from './context.js';
import { dispatch, trainUnderWay } from './dispatch.js';
import { noteTrouble } from './merge-status.js';
import type { Ready } from './stack.js';
import { readWatchlist, saveWatchlist, type Watchlist } from './watchlist.js';

/** Waiting specs that one round looks at again. It keeps a long list within a forge's rate limit. */
const LOOKS_PER_ROUND = 20;
/** How long others wait for a rebuilt spec's tests, review and CI. */
const TURN_MS = 30 * 60_000;
const BRANCH_CHECK_MS = 20_000;

let nextBranchCheck = 0;

/**
 * Publishes, revises and merges what it can. Rebuilds take turns: each merge moves the base, so N at once would cost
 * N² gradings. True while a rebuild or a train is on its way to being merged.
 */
export async function pollSpecs(landing: Landing, mayMerge: boolean): Promise<boolean> {
  const { store, forge, signal, log } = landing;
  const list = readWatchlist(landing);
  // With no forge and no grant, passed work is finished, unless something happens to its branch.
  if (!forge.hosted && !mayMerge) list.fresh = [];
  if (!forge.hosted) list.fresh.push(...(await changedBranches(landing, list)));
  if (list.turn && !keepsTurn(store.spec(list.turn.id), list.turn.since)) list.turn = undefined;
  const due = new Set([
    ...(list.turn ? [list.turn.id] : []),
    ...trainUnderWay(landing),
    ...list.fresh,
    ...list.watched.slice(0, LOOKS_PER_ROUND),
  ]);
  const [fresh, watched] = [new Set(list.fresh), new Set(list.watched)];
  const take = (id: string, progress: Progress | undefined): void => {
    fresh.delete(id);
    watched.delete(id);
    if (!progress || needsWatching(progress, forge.hosted)) watched.add(id);
    if (progress?.kind === 'rebuilding') list.turn = { id, since: list.turn?.since ?? Date.now() };
    else if (list.turn?.id === id && !stillOnItsWay(store.spec(id), progress)) list.turn = undefined;
  };
  // One spec's trouble, such as damaged evidence, must not hold up the rest.
  const troubleOf =
    (ids: string[]) =>
    (error: unknown): undefined => {
      signal.throwIfAborted();
      if (error instanceof HistoryRewritten) throw error;
      for (const id of ids) noteTrouble(landing, id, error);
      log.warn({ spec: ids.join(', '), err: error }, explain(error));
    };
  let ready: Ready[] = [];
  try {
    for (const id of due) {
      signal.throwIfAborted();
      if (await mustWaitForTurn(landing, list, id)) continue;
      const behind = list.turn?.id === id ? undefined : list.turn?.id;
      const progress = await advance(landing, id, { by: 'grant', behind, gather: true }).catch(troubleOf([id]));
      take(id, progress);
      if (progress?.kind === 'ready') ready.push({ passed: progress.passed, intent: { by: 'grant' } });
      // With a forge out of reach, each further spec would wait out the same timeouts.
      if (!progress && forge.hosted) break;
    }
    ready.sort((a, b) => a.passed.result.finished_at.localeCompare(b.passed.result.finished_at));
    while (!list.turn) {
      const outcomes =
        (await dispatch(landing, ready).catch(troubleOf(ready.map(({ passed }) => passed.id)))) ??
        new Map<string, Progress>();
      for (const outcome of outcomes) take(...outcome);
      ready = ready.filter(({ passed }) => !outcomes.has(passed.id));
      if (outcomes.size === 0 || ready.length === 0 || trainUnderWay(landing).length > 0) break;
    }
  } finally {
    saveWatchlist(landing, { ...list, fresh: [...fresh], watched: [...watched] });
  }
  return list.turn !== undefined || trainUnderWay(landing).length > 0;
}

/** Passed work whose branch was deleted or moved. Each delivery changes the branches, so they are read only so often. */
async function changedBranches({ store, repository }: Landing, list: Watchlist): Promise<string[]> {
  const refs = ['refs/heads', 'refs/heads/relay', 'packed-refs', 'reftable'];
  const branches = refs.map((path) => fingerprint(join(ownerOf(repository).commonDir, path))).join(' ');
  if (branches === list.branches || performance.now() < nextBranchCheck) return [];
  nextBranchCheck = performance.now() + BRANCH_CHECK_MS;
  // An owner who has taken the spec out of the inbox too is done with it.
  const passed = store.specs(['passed']).filter(({ inbox }) => inbox.status !== 'removed');
  const tips = await Promise.all(passed.map(({ branch }) => ownerTip(repository, branch as string)));
  list.branches = branches;
  return passed.flatMap(({ id, commit }, index) => (tips[index] === commit ? [] : id));
}

/** With no forge there is nothing to learn about work on an old base until it can be rebuilt. */
async function mustWaitForTurn(landing: Landing, { turn }: Watchlist, id: string): Promise<boolean> {
  if (!turn || turn.id === id || landing.forge.hosted) return false;
  const base = await baseAt(landing, await acceptedTips(landing, landing.forge));
  return landing.store.spec(id)?.base !== base.commit;
}

function needsWatching({ kind }: Progress, hosted: boolean): boolean {
  return kind === 'ungranted' ? hosted : kind !== 'merged' && kind !== 'ended';
}

/** A conflict sends it to a worker, which may take hours. */
function keepsTurn(record: SpecRecord | undefined, since: number): boolean {
  if (!record || Date.now() - since > TURN_MS) return false;
  const { suspension, step } = record.open ?? {};
  return !suspension && !(step && parseStep(step).phase === 'work');
}

function stillOnItsWay(record: SpecRecord | undefined, progress: Progress | undefined): boolean {
  const moving = record?.state === 'queued' || record?.state === 'running';
  if (moving) return record.seed?.kind === 'rebuild';
  return progress?.kind === 'refused' && progress.why instanceof NotYet;
}
