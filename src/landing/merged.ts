import { listTips, type Tips } from '../delivery/base.js';
import type { Pull } from '../delivery/forge.js';
import { holdsChange, specTrailers } from '../delivery/history.js';
import { observeMain } from '../delivery/on-main.js';
import { recordLanded, SEARCHED_MARK } from '../delivery/unmerge.js';
import { RECORD_SEALED } from '../evidence/record.js';
import { isAncestor } from '../git/base.js';
import { treeOf } from '../git/objects.js';
import { ifLeaseFree } from '../jobs/lease.js';
import type { Clearance } from '../model/formats.js';
import { specSubject } from '../model/journal.js';
import type { SpecRecord } from '../model/spec-record.js';
import { oneLine } from '../model/text.js';
import type { Landing } from './context.js';
import { mergeSeries } from './publish.js';
import { describeClearance, lastRecord, subjectOf } from './records.js';

const FIRST_LOOKBACK = 1000;

export function recordMerged({ store, log }: Landing, record: SpecRecord, commit: string, reason: string): void {
  store.transaction(() => {
    store.apply(record.id, { type: 'merged', commit, reason });
    for (const id of new Set([commit, record.commit as string])) recordLanded(store, record, id);
    const { specs = [], reverts } = store.unpromoted() ?? {};
    store.setUnpromoted({ specs: [...specs, record.id], reverts, files: [] });
  });
  log.info({ spec: record.id }, reason);
}

/** A sentence to add where a forge's merge crossed someone's push. */
export async function crossedNote({ repository, config }: Landing, merged: string, graded: string): Promise<string> {
  if ((await treeOf(repository, merged)) === (await treeOf(repository, graded))) return '';
  return ` Someone moved ${config.integration} at that instant, so the result is not the tree that was graded.`;
}

/** For a merge that this process did not see through: a person's, or Relay's own just before a crash. */
export async function recordFound(landing: Landing, record: SpecRecord, commit: string, how: string): Promise<void> {
  const cleared = (await lastRecord<Clearance>(landing, mergeSeries(record.id)))?.details;
  const relays =
    cleared && (cleared.work ?? cleared.commit) === record.commit
      ? `Relay had cleared it ${describeClearance(cleared)}`
      : '';
  recordMerged(landing, record, commit, `${how} ${relays || 'Relay did not merge it.'}`);
}

export function recordReverted({ store }: Landing, id: string, commit: string, reason: string): void {
  store.transaction(() => {
    if (store.spec(id)?.state !== 'merged') return;
    store.apply(id, { type: 'reverted', commit, reason });
    store.append(subjectOf(mergeSeries(id)), 'proposal_voided', {});
    store.setUnpromoted({ specs: [], ...store.unpromoted(), files: [], seen: undefined });
    store.setFoundNeed(specSubject(id), undefined);
  });
}

export function recordMergedPull(landing: Landing, record: SpecRecord, pull: Pull): Promise<void> {
  const who = pull.mergedBy ? ` by ${oneLine(pull.mergedBy)}` : '';
  const other = pull.commit === record.commit ? '' : ` Its head was ${pull.commit}, not the commit that passed last.`;
  const commit = pull.mergeCommit ?? (pull.commit as string);
  return recordFound(landing, record, commit, `Merged on the forge${who}.${other}`);
}

/** Whether the spec's revert follows this commit, as itself or as the copy that a rebase made. */
async function isReverted(
  { repository }: Landing,
  { id, reverted }: SpecRecord,
  commit: string,
  tips: string[],
): Promise<boolean> {
  if (!reverted) return false;
  const copies = await specTrailers(repository, [...tips, `^${commit}`], 'Relay-Revert');
  for (const revert of [reverted, ...copies.flatMap((copy) => (copy.spec === id ? copy.commit : []))])
    if (await isAncestor(repository, commit, revert)) return true;
  return false;
}

/** Notices work that a person merged, squashed or cherry-picked with git, and reverts that landed unseen. It reads only commits that are new to it. */
export async function recogniseMerges(landing: Landing, now: Tips): Promise<void> {
  const { store, repository } = landing;
  const tips = listTips(now);
  const seen = (store.mark(SEARCHED_MARK) || undefined)?.split(' ');
  if (seen?.join(' ') === tips.join(' '))
    return store.unpromoted()?.seen ? undefined : observeMain(landing, landing.forge);
  const range = seen ? ['--ignore-missing', ...seen.map((tip) => `^${tip}`)] : [`--max-count=${FIRST_LOOKBACK}`];
  let complete = true;
  for (const { commit, spec: id } of await specTrailers(repository, [...range, ...tips])) {
    const record = store.spec(id);
    if (!record?.commit || record.state === 'merged') continue;
    if (await isReverted(landing, record, commit, tips)) continue;
    if (!(await holdsChange(repository, commit, { base: record.base as string, commit: record.commit }))) continue;
    const found = async (): Promise<boolean> => {
      if (store.spec(id)?.state !== 'merged') await recordFound(landing, record, commit, `Found merged as ${commit}.`);
      return true;
    };
    if (record.open || !(await ifLeaseFree(landing, specSubject(id), found))) complete = false;
  }
  for (const { commit, spec: id } of await specTrailers(repository, [...range, ...tips], 'Relay-Revert')) {
    const landed =
      store.spec(id)?.state === 'merged' && store.last({ subject: specSubject(id), type: 'merged' })?.data.commit;
    const offered = store
      .entries({ subject: 'revert:checks', type: RECORD_SEALED })
      .some(({ data }) => data.commit === commit);
    if (landed && offered && (await isAncestor(repository, landed, commit)))
      recordReverted(landing, id, commit, `It was reverted by ${commit.slice(0, 12)}.`);
  }
  if (complete) store.setMark(SEARCHED_MARK, tips.join(' '));
  await observeMain(landing, landing.forge);
}
