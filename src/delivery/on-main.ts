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
  const lacking = lastLanded ? await lackedByMain(project, forge) : { specs: [] };
  // Work that was merged meanwhile has put itself on the list, and whoever merged it looks again.
  store.transaction(() => {
    if (store.last({ type: 'landed' })?.seq === lastLanded) store.setUnpromoted({ ...lacking, files, seen });
  });
}

async function lackedByMain(project: WatchedProject, forge: Forge): Promise<{ specs: string[]; reverts: string[] }> {
  const { store, repository } = project;
  const { main, integration } = await currentTips(project, forge);
  if (!integration || (await contains(repository, main, integration))) return { specs: [], reverts: [] };
  const commits = await sinceShared(repository, main, integration);
  const specs = [...new Set(commits.flatMap(({ id }) => landedAt(store, id).map(({ spec }) => spec)))];
  const reverted = await specTrailers(repository, [integration, `^${main}`], 'Relay-Revert');
  return { specs, reverts: reverted.map(({ spec }) => spec).filter((id) => !specs.includes(id)) };
}
