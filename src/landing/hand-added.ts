import { addedByHand, branchOf } from '../delivery/branch.js';
import { localForge } from '../delivery/local.js';
import type { Repository } from '../git/repository.js';
import { explain } from '../model/errors.js';
import type { Store } from '../store/store.js';

/** With no daemon to look, notes each passed spec whose local branch has a commit of the owner's, or no longer has. */
export async function noteHandAdded(store: Store, repository: Repository): Promise<void> {
  const tips = await localForge(repository).branches(branchOf(''));
  store.transaction(() => {
    for (const { id, branch, delivered, merge } of store.specs(['passed'])) {
      const tip = tips.get(branch as string);
      const added = tip && !delivered.includes(tip) ? addedByHand(id, tip) : undefined;
      if (added ? merge?.added === tip : !merge?.added) continue;
      store.apply(id, {
        type: 'delivery_noted',
        reason: added ? explain(added) : null,
        merge: added ? { status: 'stuck', commands: added.commands, added: tip } : { status: 'ungranted' },
      });
    }
  });
}
