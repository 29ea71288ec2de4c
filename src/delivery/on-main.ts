import { join } from 'node:path';
import { ownerOf } from '../git/repository.js';
import { fingerprint } from '../store/fingerprints.js';
import { currentTips } from './base.js';
import type { Forge } from './forge.js';
import { contains, sinceShared, specTrailers } from './history.js';
import type { WatchedProject } from './known-tips.js';
import { landedAt } from './unmerge.js';

/** Notes which merged specs `main` still lacks, for `status`. Its cost follows what is not yet promoted. */
export async function observeMain(project: WatchedProject, forge: Forge): Promise<void> {
  const { store, repository, config } = project;
  const refs = forge.hosted ? [] : [`refs/heads/${config.main}`, 'refs/heads/relay', 'packed-refs', 'reftable'];
  const files = refs.map((path) => join(ownerOf(repository).commonDir, path));
  const seen = files.map(fingerprint);
  const lastLanded = store.last({ type: 'landed' })?.seq;
  if (!lastLanded)
    return void store.transaction(
      () => store.unpromoted()?.specs.length || store.setUnpromoted({ specs: [], files, seen }),
    );
  const { main, integration } = await currentTips(project, forge);
  const promoted = !integration || (await contains(repository, main, integration));
  const commits = promoted ? [] : await sinceShared(repository, main, integration);
  const specs = [...new Set(commits.flatMap(({ id }) => landedAt(store, id).map(({ spec }) => spec)))];
  const reverted = promoted ? [] : await specTrailers(repository, [integration, `^${main}`], 'Relay-Revert');
  const reverts = reverted.map(({ spec }) => spec).filter((id) => !specs.includes(id));
  // Work that was merged meanwhile has put itself on the list, and whoever merged it looks again.
  store.transaction(
    () => store.last({ type: 'landed' })?.seq === lastLanded && store.setUnpromoted({ specs, reverts, files, seen }),
  );
}
