import { isAncestor } from '../git/base.js';
import { readCommit, treeOf } from '../git/objects.js';
import { rebuildOn } from '../git/rebuild.js';
import type { Repository } from '../git/repository.js';
import type { Config } from '../model/config.js';
import type { SpecRecord } from '../model/spec-record.js';
import type { Store } from '../store/store.js';
import { listTips, type Tips } from './base.js';
import { commitsIn, holdsChange, sinceShared, specTrailers } from './history.js';

/** The tips up to which commits have been searched for merged work. */
export const SEARCHED_MARK = 'delivery-tips';

/** The specs and attempts that were found merged at a commit of a branch. */
export function landedAt(store: Store, commit: string): { spec: string; attempt: number }[] {
  return store.entries({ subject: `commit:${commit}`, type: 'landed' }).map(({ data }) => data);
}

export function recordLanded(store: Store, { id, passed_attempt }: SpecRecord, commit: string): void {
  store.append(`commit:${commit}`, 'landed', { spec: id, attempt: passed_attempt as number });
}

/** Whether a commit makes the change of one of these specs and no other. Work may be found merged at a later commit. */
export async function isOnlyWorkOf(
  { store, repository }: { store: Store; repository: Repository },
  commit: string,
  landed: { spec: string }[],
): Promise<boolean> {
  for (const record of landed.flatMap(({ spec }) => store.spec(spec) ?? [])) {
    if (record.delivered.includes(commit)) return true;
    // A squash has the tree that passed, with whatever the spec's base had taken from main.
    const tree = await treeOf(repository, commit);
    if ((await treeOf(repository, record.commit as string)) === tree) return true;
    const work = { oldBase: record.base as string, commit: record.commit as string };
    const [newBase = commit] = (await readCommit(repository, commit)).parents;
    if ((await rebuildOn(repository, { ...work, newBase })).tree === tree) return true;
  }
  return false;
}

/** `merged` follows the branches: a spec whose change went with dropped commits is merged no longer. */
export async function unmergeDropped(
  { store, repository, config }: { store: Store; repository: Repository; config: Pick<Config, 'main' | 'integration'> },
  known: Tips,
  now: Tips,
): Promise<void> {
  const dropped = [
    ...(known.integration ? await sinceShared(repository, now.main, known.integration) : []),
    ...(await commitsIn(repository, [known.main, `^${now.main}`])),
  ];
  const copies = await specTrailers(repository, [...listTips(now), ...listTips(known).map((tip) => `^${tip}`)]);
  const rebuilding = store.last({ type: 'rebuilding' })?.data;
  const wanted = rebuilding?.to === now.integration && rebuilding?.from === known.integration ? rebuilding?.specs : [];

  const landings = dropped.reverse().flatMap(({ id }) => landedAt(store, id).map(({ spec }) => ({ landed: id, spec })));
  for (const { landed, spec } of landings) {
    const record = store.spec(spec);
    if (record?.state !== 'merged') continue;
    const { id, base, commit } = record;
    const holds = (tip: string): Promise<boolean> =>
      holdsChange(repository, tip, { base: base as string, commit: commit as string });
    const copy = await firstThat(
      holds,
      copies.flatMap((one) => (one.spec === id ? one.commit : [])),
    );
    // A promotion has to know the copy's risk too.
    if (copy && landedAt(store, copy).length === 0) recordLanded(store, record, copy);
    const stillThere = (tip: string): Promise<boolean> =>
      isAncestor(repository, landed, tip).then((is) => is || holds(tip));
    if (copy || (await firstThat(stillThere, listTips(now)))) continue;

    const again = wanted?.includes(id) === true;
    const reason = again
      ? `${config.integration} was rebuilt on the new ${config.main}, so this is to be merged again.`
      : `Its merge was undone: neither ${config.main} nor ${config.integration} holds its change any more.`;
    store.transaction(() => {
      if (store.spec(id)?.state !== 'merged') return;
      store.apply(id, { type: 'unmerged', reason, again });
      store.append(`merge:${id}`, 'proposal_voided', {});
      // The owner may put the branch back.
      store.setMark(SEARCHED_MARK, '');
    });
  }
}

async function firstThat(test: (commit: string) => Promise<boolean>, commits: string[]): Promise<string | undefined> {
  for (const commit of commits) if (await test(commit)) return commit;
  return undefined;
}
