import type { Home } from '../../config/home.js';
import { loadConfig } from '../../config/load.js';
import { refreshInbox } from '../../daemon/inbox.js';
import { settle } from '../../daemon/settle.js';
import { openRepository } from '../../git/repository.js';
import type { Store } from '../../store/store.js';

export async function readInbox(home: Home, store: Store): Promise<void> {
  const config = await loadConfig(home);
  const repository = await openRepository({ repo: config.repo, mirror: home.mirror });
  await refreshInbox({ home, store, config, repository });
  settle(store);
}
