import { isAncestor, mergeBase } from '../git/base.js';
import type { Repository } from '../git/repository.js';
import { Refusal } from '../model/errors.js';
import type { Store } from '../store/store.js';
import { type Base, baseAt, currentBase, currentTips, listTips, type Tips } from './base.js';
import type { Forge } from './forge.js';
import { contains } from './history.js';
import { openForge, type Project } from './open.js';
import { unmergeDropped } from './unmerge.js';

const KNOWN_MARK = 'known-tips';
/** The tips for which the specs' states were last put right. */
const FOLLOWED_MARK = 'followed-tips';

export const BRANCHES = 'branches';

export type WatchedProject = Project & { store: Store };

/** A branch has dropped commits that Relay saw on it. Going on as usual could bring them back. */
export interface Rewrite {
  branch: 'main' | 'integration';
  known: Tips;
}

export class HistoryRewritten extends Refusal {}

/** Whether an error stops only the work at hand. Rewritten history stops all landing. */
export function isOrdinaryRefusal(error: unknown): error is Refusal {
  return error instanceof Refusal && !(error instanceof HistoryRewritten);
}

export function awaitsRebuild(store: Store): boolean {
  return store.foundNeed(BRANCHES) !== undefined;
}

/** The branches' tips, which all landing reads through this. It throws while a rewrite awaits the owner. */
export async function acceptedTips(project: WatchedProject, forge: Forge): Promise<Tips> {
  const { tips, rewrite } = await observeTips(project, forge);
  if (rewrite) throw new HistoryRewritten(describe(project, rewrite), { fix: 'Run `relay rebuild`.' });
  return tips;
}

/** What the next attempt starts from. Undefined while a rewrite awaits the owner. */
export async function acceptedBase(project: WatchedProject): Promise<Base | undefined> {
  if (!project.store.mark(KNOWN_MARK)) return currentBase(project);
  const { tips, rewrite } = await observeTips(project, await openForge(project));
  return rewrite ? undefined : baseAt(project, tips);
}

/** Compares the branches with the tips last seen, and keeps the specs' states and the owner's needs true to them. */
export async function observeTips(project: WatchedProject, forge: Forge): Promise<{ tips: Tips; rewrite?: Rewrite }> {
  const { store, repository } = project;
  // Read first, so that a merge by another process in between can only look like progress.
  const stored = store.mark(KNOWN_MARK);
  const tips = await currentTips(project, forge);
  const known = stored === textOf(tips) ? undefined : await parseTips(repository, stored);
  const dropped = known ? await droppedTips(repository, known, tips) : [];
  if (known && dropped.length > 0 && store.mark(FOLLOWED_MARK) !== `${stored} ${textOf(tips)}`) {
    await unmergeDropped(project, known, tips);
    store.setMark(FOLLOWED_MARK, `${stored} ${textOf(tips)}`);
  }

  const branch = known && dropped.length > 0 ? await rewrittenBranch(repository, known, tips, dropped) : undefined;
  const rewrite = known && branch && { branch, known };
  if (rewrite) {
    store.setFoundNeed(BRANCHES, {
      code: 'history_rewritten',
      detail: describe(project, rewrite),
      commands: ['relay rebuild'],
    });
  } else if (stored !== textOf(tips) || awaitsRebuild(store)) {
    store.transaction(() => store.mark(KNOWN_MARK) === stored && accept(store, tips, dropped));
  }
  return { tips, rewrite };
}

/** The owner's word that the history is as they want it. */
export async function acceptRewrite(project: WatchedProject, { known }: Rewrite, tips: Tips): Promise<void> {
  await unmergeDropped(project, known, tips);
  const dropped = await droppedTips(project.repository, known, tips);
  project.store.transaction(() => accept(project.store, tips, dropped));
}

/** For a branch that Relay has just moved, since the owner may undo that before Relay next looks. */
export function noteMoved(store: Store, branch: keyof Tips, commit: string): void {
  store.transaction(() => {
    const [main, integration] = store.mark(KNOWN_MARK)?.split(' ') ?? [];
    if (main) store.setMark(KNOWN_MARK, textOf({ main, integration, [branch]: commit }));
  });
}

/** Whether `commit` has history that was dropped after journal entry `after`, and that the branches still lack. */
export async function restsOnDropped(
  { store, repository }: WatchedProject,
  commit: string,
  after: number,
  tips: () => Promise<Tips>,
): Promise<boolean> {
  for (const dropped of store
    .entries({ subject: BRANCHES, type: 'history_dropped', after })
    .flatMap(({ data }) => data.tips)) {
    const shared = await mergeBase(repository, commit, dropped);
    if (shared && !(await isWithin(repository, shared, await tips()))) return true;
  }
  return false;
}

function accept(store: Store, tips: Tips, dropped: string[]): void {
  if (dropped.length > 0) store.append(BRANCHES, 'history_dropped', { tips: dropped });
  store.setMark(KNOWN_MARK, textOf(tips));
  store.setMark(FOLLOWED_MARK, '');
  store.setFoundNeed(BRANCHES, undefined);
}

/** The known tips that their branches no longer contain. Deleting the integration branch once it is promoted drops nothing. */
async function droppedTips(repository: Repository, known: Tips, now: Tips): Promise<string[]> {
  const dropped = (await isAncestor(repository, known.main, now.main)) ? [] : [known.main];
  const { integration } = known;
  if (!integration || (now.integration && (await isAncestor(repository, integration, now.integration)))) return dropped;
  const promoted =
    (await mergeBase(repository, now.main, integration)) && (await contains(repository, now.main, integration));
  return promoted ? dropped : [...dropped, integration];
}

/** An integration branch that is absent, or lies within the new main, holds nothing that could come back. */
async function rewrittenBranch(
  repository: Repository,
  known: Tips,
  { main, integration }: Tips,
  dropped: string[],
): Promise<Rewrite['branch'] | undefined> {
  if (dropped[0] === known.main && integration && !(await isAncestor(repository, integration, main))) return 'main';
  return dropped.at(-1) === known.integration ? 'integration' : undefined;
}

function describe({ config }: Project, { branch, known }: Rewrite): string {
  const rebuild =
    branch === 'main'
      ? `rebuilds ${config.integration} on the new ${config.main}`
      : 'goes on from the branches as they are';
  return (
    `${config[branch]} no longer contains ${known[branch]?.slice(0, 12)}, where Relay last saw it, so nothing launches or lands. ` +
    `\`relay rebuild\` ${rebuild}, without what was dropped. If it was a mistake, put the branch back.`
  );
}

async function isWithin(repository: Repository, commit: string, tips: Tips): Promise<boolean> {
  for (const tip of listTips(tips)) if (await isAncestor(repository, commit, tip)) return true;
  return false;
}

function textOf(tips: Tips): string {
  return listTips(tips).join(' ');
}

/** A restored mirror may lack them, and then nothing is known. */
async function parseTips(repository: Repository, text: string | undefined): Promise<Tips | undefined> {
  const [main, integration] = text?.split(' ') ?? [];
  const present = main && (await repository.reader.read(main)) && (await repository.reader.read(integration ?? main));
  return main && present ? { main, integration } : undefined;
}
