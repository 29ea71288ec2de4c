import type { Runtime } from '../jobs/runtime.js';
import { overBudget } from '../jobs/spending.js';
import { specSubject } from '../model/journal.js';

/** Lets each spec that met its cap go on from its work, once relay.yaml allows it more. */
export function reopenUnderRaisedCaps({ store, config }: Pick<Runtime, 'store' | 'config'>): void {
  for (const { id, budget, inbox } of store.specs(['failed'])) {
    if (inbox.status !== 'admitted' || overBudget(budget.spent, config.limits)) continue;
    store.transaction(() => {
      const ended = store.last({ subject: specSubject(id), type: 'attempt_finished' });
      if (ended?.data.outcome === 'over_budget' && store.spec(id)?.state === 'failed')
        store.apply(id, { type: 'cap_raised' });
    });
  }
}
