import type { Home } from '../../config/home.js';
import { loadConfig } from '../../config/load.js';
import { DAEMON_LEASE } from '../../daemon/heartbeat.js';
import { refreshInbox } from '../../daemon/inbox.js';
import { settle } from '../../daemon/settle.js';
import { observeTips } from '../../delivery/known-tips.js';
import { localForge } from '../../delivery/local.js';
import { observeMain } from '../../delivery/on-main.js';
import { openRepository } from '../../git/repository.js';
import { followTeamPolicy } from '../../jobs/team-policy.js';
import { noteHandAdded } from '../../landing/hand-added.js';
import type { Store } from '../../store/store.js';

export async function readChanges(
  home: Home,
  store: Store,
  changed: { inbox: boolean; branches: boolean },
): Promise<void> {
  const config = await loadConfig(home);
  const repository = await openRepository({ repo: config.repo, mirror: home.mirror });
  const project = { home, store, config, repository };
  // A forge is asked only by the daemon, and by the commands that land work. The first signature cannot wait for those.
  if (config.forge.kind === 'none' || !config.teamPolicy?.sha256) project.config = await followTeamPolicy(project);
  if (changed.inbox) {
    await refreshInbox(project);
    settle(store);
  }
  if (!changed.branches || config.forge.kind !== 'none') return;
  const forge = localForge(repository);
  await observeMain(project, forge);
  if (store.leases.holder(DAEMON_LEASE)) return;
  await noteHandAdded(store, repository);
  await observeTips(project, forge);
}
