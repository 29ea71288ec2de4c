import { isAncestor } from '../git/base.js';
import type { Repository } from '../git/repository.js';
import type { Config } from '../model/config.js';
import type { SpecRecord } from '../model/spec-record.js';
import type { Store } from '../store/store.js';
import { listTips, type Tips } from './base.js';
import { commitsIn, holdsChange, sinceShared, specTrailers } from './history.js';

/** The spec and attempt that a commit on a branch stands for. */
export function landedAt(store: Store, commit: string): { spec: string; attempt: number } | undefined {
  return store.last({ subject: `commit:${commit}`, type: 'landed' })?.data;
}

export function recordLanded(store: Store, { id, passed_attempt }: SpecRecord, commit: string): void {
  store.append(`commit:${commit}`, 'landed', { spec: id, attempt: passed_attempt as number });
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

  for (const { id: landed } of dropped.reverse()) {
    const record = store.spec(landedAt(store, landed)?.spec ?? '');
    if (record?.state !== 'merged') continue;
    const { id, base, commit } = record;
    const holds = (tip: string): Promise<boolean> =>
      holdsChange(repository, tip, { base: base as string, commit: commit as string });
    const copy = await firstThat(
      holds,
      copies.flatMap((one) => (one.spec === id ? one.commit : [])),
    );
    // A promotion has to know the copy's risk too.
    if (copy && !landedAt(store, copy)) recordLanded(store, record, copy);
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
    });
  }
}

async function firstThat(test: (commit: string) => Promise<boolean>, commits: string[]): Promise<string | undefined> {
  for (const commit of commits) if (await test(commit)) return commit;
  return undefined;
}
